# shellcheck shell=sh source-path=SCRIPTDIR
# The distribution's Node and npm, which install the rest.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

has npm || apt_install nodejs npm
