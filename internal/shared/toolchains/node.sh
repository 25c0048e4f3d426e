# shellcheck shell=sh source-path=SCRIPTDIR
# node.sh MANAGER VERSION; either may be empty.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
manager=$1 wanted=$2

# node-gyp, which builds native modules, needs Python. It also expects the headers of Node's libraries among Node's own.
has python3 || apt_install python3
for header in /opt/node/include/*; do
	own=/opt/node/include/node/${header##*/}
	[ ! -e "$header" ] || [ -e "$own" ] || [ "${header##*/}" = node ] || ln -s "$header" "$own"
done

# It would download those into this cache, unless it finds that it has done so.
headers=/opt/ralph-box/seed/.cache/node-gyp/$(node -p process.versions.node)
mkdir -p "$headers"
ln -s "$(node -p 'path.join(process.execPath, "../../include")')" "$headers/include"
echo 99 >"$headers/installVersion"

[ -n "$manager" ] || exit 0
package=$manager
case $manager@$wanted in yarn@[2-9]*) package=@yarnpkg/cli-dist ;; esac

install_manager() {
	npm install --global --engine-strict --no-audit --no-fund "$package@$1" && hash -r && "$manager" --version
}

if install_manager "${wanted:-*}"; then
	installed "$manager" "$("$manager" --version)"
elif has "$manager" || install_manager '*'; then
	warn "the project asks for $manager $wanted, which could not be had; the box has $manager $("$manager" --version)"
else
	warn "the project uses $manager, which could not be had; the box has npm $(npm --version)"
fi
