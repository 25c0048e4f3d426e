# shellcheck shell=sh source-path=SCRIPTDIR
# Cursor's CLI, by its own installer, which puts it in a home folder.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

curl -fsSL --connect-timeout 20 -o install https://cursor.com/install
mkdir /opt/cursor
HOME=/opt/cursor bash install
chmod -R a+rX /opt/cursor
# The installer has named it either way.
program=$(find /opt/cursor/.local/bin -name cursor-agent -o -name agent | head -n 1)
ln -s "$(readlink -e "$program")" /usr/local/bin/cursor-agent
version=$(HOME=$work cursor-agent --version)
installed Cursor "$version"
