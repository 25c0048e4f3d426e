# shellcheck shell=sh
# Roman numerals. Source this file to use its functions.

# value_of SYMBOL prints what one symbol is worth.
value_of() {
	case $1 in
	I) echo 1 ;;
	V) echo 5 ;;
	X) echo 10 ;;
	L) echo 50 ;;
	C) echo 100 ;;
	D) echo 500 ;;
	M) echo 1000 ;;
	*) return 1 ;;
	esac
}
