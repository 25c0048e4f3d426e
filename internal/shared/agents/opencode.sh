# shellcheck shell=sh source-path=SCRIPTDIR
# opencode. It is a native program, so the project's Node version is free.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

# Its search tools would download ripgrep, which a box cannot.
apt_install ripgrep
npm install --global --prefix /usr/local --no-audit --no-fund opencode-ai
version=$(HOME=$work opencode --version)
installed opencode "$version"
