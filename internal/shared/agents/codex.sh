# shellcheck shell=sh source-path=SCRIPTDIR
# Codex. It is a native program, so the project's Node version is free.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

npm install --global --prefix /opt/codex --no-audit --no-fund @openai/codex
# npm's command is a Node script. Without the helper beside the program, the
# default model can run no command, and Codex still exits 0.
helper=$(find /opt/codex -type f -name codex-code-mode-host)
test -x "$helper"
ln -s "$(dirname "$helper")/codex" /usr/local/bin/codex
version=$(HOME=$work codex --version)
installed Codex "${version##* }"
