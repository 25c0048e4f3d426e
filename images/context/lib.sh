# shellcheck shell=sh
# Shared by the build steps.
set -eu
export DEBIAN_FRONTEND=noninteractive
work=$(mktemp -d)
trap 'rm -rf "$work" /root/.npm /root/.cache /var/lib/apt/lists/*' EXIT
cd "$work"

has() { command -v "$1" >/dev/null; }

apt_install() {
	# Without Error-Mode, an unreachable mirror shows up later as "no such package".
	apt-get update -qq -o APT::Update::Error-Mode=any &&
		apt-get install -y -q --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
}

# The loop reads these two files each time a box starts.
installed() { echo "$*" | tee -a /etc/ralph-box/installed; }
warn() { echo "$*" | tee -a /etc/ralph-box/warnings; }

# settle_for TOOL WANTED USED
settle_for() { warn "the project asks for $1 $2, which could not be had; the box has $1 $3 (--rebuild tries again)"; }

# is_version USED WANTED: 3.13.5 is a 3.13, and not a 3.1.
is_version() { case $1. in "$2".*) ;; *) return 1 ;; esac }
