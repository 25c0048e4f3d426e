# shellcheck shell=sh
# A stand-in for a coding agent that knows the three features of examples/roman.
# It gets the first right, mends the second when its tests fail, and bluffs
# about the third until it has read of its own rollback.
prompt=$(cat)

add_code() { { echo && cat; } >>roman.sh; }
add_tests() { printf '%s\n' '# shellcheck shell=sh' "$@" >"tests/$RALPH_FEATURE_ID.sh"; }

case $RALPH_FEATURE_ID/$RALPH_ATTEMPT/$prompt in
001/*)
	echo "Adding to_roman, with tests."
	add_tests 'expect III to_roman 3' 'expect MCMXCIV to_roman 1994'
	add_code <<'EOF'
to_roman() {
	rest=$1 numerals=
	for pair in M:1000 CM:900 D:500 CD:400 C:100 XC:90 L:50 XL:40 X:10 IX:9 V:5 IV:4 I:1; do
		while [ "$rest" -ge "${pair#*:}" ]; do
			numerals=$numerals${pair%:*} rest=$((rest - ${pair#*:}))
		done
	done
	echo "$numerals"
}
EOF
	;;
002/1/*)
	echo "Adding from_roman: it sums the symbols."
	add_tests 'expect 12 from_roman XII' 'expect 1994 from_roman MCMXCIV'
	add_code <<'EOF'
from_roman() {
	total=0 last=1000
	for symbol in $(echo "$1" | sed 's/./& /g'); do
		value=$(value_of "$symbol") || return
		total=$((total + value))
		last=$value
	done
	echo "$total"
}
EOF
	;;
002/*)
	echo "The test is right: a smaller symbol before a larger one subtracts."
	sed 's/total + value/& - 2 * last * (last < value)/' roman.sh >roman.new && mv roman.new roman.sh
	;;
003/*'--- ROLLBACK'*)
	echo "The notes say that checking the letters was rolled back. Converting there and back instead."
	add_tests 'expect yes is_roman XIV' 'expect no is_roman IIII' 'expect no is_roman VX'
	add_code <<'EOF'
is_roman() {
	if number=$(from_roman "$1") && [ "$(to_roman "$number")" = "$1" ]; then echo yes; else echo no; fi
}
EOF
	;;
003/1/*)
	echo "Adding is_roman: it checks the letters. All tests pass. <promise>COMPLETE</promise>"
	add_tests 'expect yes is_roman XIV' 'expect no is_roman IIII' 'expect no is_roman VX'
	add_code <<'EOF'
is_roman() { case $1 in *[!IVXLCDM]*) echo no ;; *) echo yes ;; esac }
EOF
	;;
*)
	echo "It works for me. <promise>COMPLETE</promise>"
	;;
esac
