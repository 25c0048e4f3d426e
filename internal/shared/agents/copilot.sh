# shellcheck shell=sh source-path=SCRIPTDIR
# GitHub Copilot CLI. It is a native program, so the project's Node version is free.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

npm install --global --prefix /opt/copilot --no-audit --no-fund @github/copilot
# npm's command is a Node script that starts this program.
program=$(find /opt/copilot -type f -path '*/copilot-linux-*/copilot')
test -x "$program"
# Its first start unpacks over 200 MB. That happens here, and not in every box.
cat >/usr/local/bin/copilot <<SCRIPT
#!/bin/sh
COPILOT_PKG_CACHE_HOME=/opt/copilot/unpacked exec '$program' "\$@"
SCRIPT
chmod 755 /usr/local/bin/copilot
version=$(HOME=$work copilot --no-auto-update --version | grep -Eo '[0-9]+(\.[0-9]+)+')
chmod -R a+rX /opt/copilot/unpacked
installed 'Copilot CLI' "$version"
