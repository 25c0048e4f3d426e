# shellcheck shell=sh disable=SC1090,SC1091
. ./roman.sh
passed=0 failed=0

# expect WANT COMMAND... compares a command's output; a failure prints "error".
expect() {
	want=$1
	shift
	got=$("$@" 2>/dev/null) || got=error
	if [ "$got" = "$want" ]; then
		passed=$((passed + 1))
	else
		failed=$((failed + 1))
		echo "FAIL $*: got '$got', want '$want'"
	fi
}

for file in tests/*.sh; do . "./$file"; done
echo "$passed checks passed and $failed failed"
[ "$failed" -eq 0 ]
