# shellcheck shell=sh source-path=SCRIPTDIR
# tool.sh NAME TITLE PACKAGES OPTIONS RANGE...
# Installs the packages in /opt/NAME. The first comes in its newest release of the first range that has any.
# shellcheck source=lib.sh disable=SC2086 # PACKAGES and OPTIONS are lists of words
. /etc/ralph-box/lib.sh
name=$1 title=$2 packages=$3 options=$4
shift 4
main=${packages%% *}
prefix=/opt/$name

# create RANGE [OPTION]
create() { conda create --prefix "$prefix" $options ${2:-} "$main$1" $packages; }

# nearest VERSION lists the releases around one that there is not.
nearest() {
	{ sed -n 's/^ *"version": "\([0-9.]*\)".*/\1/p' releases.json && echo "$1 wanted"; } | sort -uV |
		grep -C 2 wanted | grep -v wanted
}

# This fails if conda-forge cannot be reached, so that a later failure means that no release fits.
conda search --json "$main" >releases.json || { cat releases.json && exit 1; }
chosen=
for range; do
	if create "$range" --dry-run >/dev/null 2>&1; then
		chosen=$range
		break
	fi
done
[ -n "$chosen" ] || unavailable "$name" "$(nearest "$(echo "$1" | sed 's/^[<>=]*//; s/,.*//')" | xargs)"
create "$chosen"

# The programs of its libraries, such as openssl, curl or pg_config, must not hide the system's.
for package in $packages; do cat "$prefix/conda-meta/$package"-[0-9]*.json; done >own.json
for program in "$prefix"/bin/*; do
	grep -qF "\"bin/${program##*/}\"" own.json || rm -r "$program"
done

record=$(basename "$prefix/conda-meta/$main"-[0-9]*.json)
version=${record#"$main"-}
[ -z "$title" ] || installed "$title" "${version%%-*}"
# These records name the mirror that the packages came from.
rm -r "$prefix/conda-meta"
