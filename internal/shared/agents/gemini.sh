# shellcheck shell=sh source-path=SCRIPTDIR
# Gemini CLI. It stays on this Node, whichever the project puts first in PATH.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

npm install --global --prefix /opt/gemini --engine-strict --no-audit --no-fund @google/gemini-cli
cat >/usr/local/bin/gemini <<SCRIPT
#!/bin/sh
exec '$(command -v node)' /opt/gemini/bin/gemini "\$@"
SCRIPT
chmod 755 /usr/local/bin/gemini
version=$(HOME=$work gemini --version)
installed 'Gemini CLI' "$version"
