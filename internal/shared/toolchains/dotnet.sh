# shellcheck shell=sh source-path=SCRIPTDIR
# dotnet.sh
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

has dotnet || ln -s "$DOTNET_ROOT/dotnet" /usr/local/bin/dotnet
# The runtime loads these from the system when it starts.
apt_install '?and(?name(^libicu[0-9]+$),?not(?virtual))'
