# shellcheck shell=bash
# Sourced by the scripts, which then run at the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# The program is shipped without cgo. With one setting for all scripts, each package is compiled once.
export CGO_ENABLED=${CGO_ENABLED:-0}

say() { echo "${0##*/}: $*" >&2; }

# fail MESSAGE [EXIT_CODE] ends the script.
fail() {
	say "$1"
	exit "${2:-1}"
}

has() { command -v "$1" >/dev/null; }

# need PROGRAM PACKAGE installs a missing program, on Debian or Ubuntu as root.
need() {
	has "$1" && return
	[[ $EUID == 0 ]] && has apt-get || return 1
	say "installing the package $2"
	local log
	# Scripts that run side by side take turns, because apt would refuse the second.
	log=$({
		flock 7
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
	} 7</var/lib/apt 2>&1) && return
	echo "$log" >&2
	return 1
}

# from_conda PREFIX PROGRAM PACKAGE... installs what Debian lacks.
from_conda() {
	PATH=$1/bin:$PATH
	has "$2" || conda_install "$1" "${@:3}"
}

# conda_install PREFIX PACKAGE...
conda_install() {
	has micromamba || return 1
	say "installing ${*:2} from conda-forge, in $1"
	micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}" >&2
}
