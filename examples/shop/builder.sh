# shellcheck shell=sh
# A stand-in for a coding agent. It reads a corrective bug on stdin, mends the
# fault that the bug is about, and adds a test that fails without the mend.
set -eu

# The rest of a prompt may tell of other faults.
criterion=$(sed -n 's/.*The criterion: //p' | sed -n 1p)

edit() { sed "$2" "$1" >"$1.new" && mv "$1.new" "$1"; }

# add_test FILE TITLE ASSERTION
add_test() {
	cat >"test/$1.test.js" <<END
const assert = require('node:assert');
const { test } = require('node:test');

test('$2', () => {
  $3;
});
END
}

case $criterion in
*Subscribe*)
	echo "The Subscribe button never submitted its form."
	edit pages/index.html 's/type="button">Subscribe/type="submit">Subscribe/'
	add_test newsletter 'Subscribe submits its form' \
		"assert.match(require('../server').answer('/').body, /type=\"submit\">Subscribe/)"
	;;
*/about*)
	echo "The link to the About page led nowhere."
	cat >pages/about.html <<'END'
<!doctype html>
<html lang="en">
<title>About us</title>
<h1>About us</h1>
<p>We have sold tea since 1843.</p>
</html>
END
	add_test about 'the About page is there' \
		"assert.match(require('../server').answer('/about').body, /About us/)"
	;;
*/api/total*)
	echo "The total knew only its example."
	edit shop.js 's/return items.join().*/return items.reduce((sum, item) => sum + item, 0);/'
	add_test total 'any items add up' \
		"assert.equal(require('../shop').total([10, 20, 12]), 42)"
	;;
*cli.js*)
	echo "The prices had lost their cents."
	edit shop.js 's/toFixed(0)/toFixed(2)/'
	add_test prices 'prices have cents' \
		"assert.match(require('../shop').priceList(), /4\\.50/)"
	;;
*)
	echo "This script knows no mend for that." >&2
	exit 1
	;;
esac
