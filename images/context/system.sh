# shellcheck shell=sh source-path=SCRIPTDIR
# git, a C compiler and the host's CA certificates.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

if ! has apt-get; then
	echo "image.base must be based on Debian or Ubuntu; to use another image as it is, pass --image" >&2
	exit 1
fi

# apt may need the certificates before there is a tool to install them with.
mkdir -p /etc/ssl/certs /usr/local/share/ca-certificates
cat /etc/ralph-box/host.crt >>/etc/ssl/certs/ca-certificates.crt
[ ! -s /etc/ralph-box/host.crt ] || cp /etc/ralph-box/host.crt /usr/local/share/ca-certificates/ralph-box-host.crt

apt_install ca-certificates git curl procps gcc g++ libc6-dev make pkg-config
update-ca-certificates >/dev/null 2>&1
