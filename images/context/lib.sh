# shellcheck shell=sh
# Shared by the build steps.
set -eu
export DEBIAN_FRONTEND=noninteractive
work=$(mktemp -d)
trap 'rm -rf "$work" /root/.npm /root/.cache /var/lib/apt/lists/*' EXIT
cd "$work"

# The host's mirrors arrive as lines of NAME=value, in a variable that the engine keeps out of the image.
while read -r mirror; do
	[ -z "$mirror" ] || export "${mirror?}"
done <<MIRRORS
${FTP_PROXY:-}
MIRRORS
unset FTP_PROXY

has() { command -v "$1" >/dev/null; }

apt_install() {
	# Without Error-Mode, an unreachable mirror shows up later as "no such package".
	apt-get update -qq -o APT::Update::Error-Mode=any &&
		apt-get install -y -q --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
}

# conda COMMAND ARGUMENT... runs micromamba on conda-forge and no other channel, and leaves no cache.
conda() {
	HOME=$work MAMBA_ROOT_PREFIX=$work/conda MAMBA_SSL_VERIFY=$SSL_CERT_FILE MAMBA_ALWAYS_YES=true \
		micromamba "$@" --override-channels --channel conda-forge
}

# The loop reads these two files each time a box starts.
# installed TITLE VERSION replaces what an earlier step said of the same program.
installed() {
	touch /etc/ralph-box/installed
	sed -i "/^$1 [^ ]*\$/d" /etc/ralph-box/installed
	echo "$1 $2" | tee -a /etc/ralph-box/installed
}
warn() { echo "$*" | tee -a /etc/ralph-box/warnings; }

# unavailable TOOL [RELEASE...] ends the build, because the version that the project asks for cannot be had. The host
# reads the line, and names those releases as the nearest.
unavailable() {
	echo "ralph-box: unavailable: $*"
	exit 1
}
