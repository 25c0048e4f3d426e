# shellcheck shell=sh source-path=SCRIPTDIR
# packages.sh PACKAGE...
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

apt_install "$@"
