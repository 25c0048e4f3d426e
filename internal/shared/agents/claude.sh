# shellcheck shell=sh source-path=SCRIPTDIR
# Claude Code. It is a native program, so the project's Node version is free.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

npm install --global --prefix /usr/local --no-audit --no-fund @anthropic-ai/claude-code
version=$(HOME=$work claude --version)
installed 'Claude Code' "${version%% *}"
