# shellcheck shell=sh source-path=SCRIPTDIR
# node.sh VERSION MANAGER MANAGER_VERSION; any may be empty.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
wanted=$1 manager=$2 manager_version=$3
mirror=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}

# with_semver SCRIPT runs JavaScript with npm's own reading of version ranges.
with_semver() {
	node -e "const [npm, wanted] = process.argv.slice(1)
		const semver = require(require.resolve('semver', {paths: [npm, '/usr/share/nodejs']}))
		$1" "$(dirname "$(readlink -f "$(command -v npm)")")" "$wanted"
}

fits() {
	with_semver 'const lts = "lts/" + String(process.release.lts).toLowerCase()
		process.exit(semver.satisfies(process.version, wanted) || wanted === lts ? 0 : 1)'
}

download() {
	curl -fsSL --connect-timeout 20 -o index.json "$mirror/index.json" || return
	# The index is newest first. Of the releases that fit, one with long support wins.
	release=$(with_semver 'const all = require("./index.json")
		const latest = ["node", "stable", "latest", "current"].includes(wanted)
		const fit = all.filter(r => semver.satisfies(r.version, wanted) ||
			r.lts && ["lts/*", "lts/" + r.lts.toLowerCase()].includes(wanted))
		const best = latest ? all[0] : fit.find(r => r.lts) || fit[0]
		best ? console.log(best.version) : process.exit(1)') || return
	archive=node-$release-linux-$(node -p process.arch).tar.gz
	curl -fsSL -O "$mirror/$release/$archive" -O "$mirror/$release/SHASUMS256.txt" &&
		grep " $archive\$" SHASUMS256.txt | sha256sum -c - &&
		mkdir node && tar -xzf "$archive" -C node --strip-components 1 --no-same-owner &&
		apt_install libatomic1 && node/bin/node --version && mv node /opt/node && hash -r
}

[ -z "$wanted" ] || fits || download || settle_for Node "$wanted" "$(node -p process.versions.node)"
installed "Node $(node -p process.versions.node)"

[ -n "$manager" ] || exit 0
package=$manager
case $manager@$manager_version in yarn@[2-9]*) package=@yarnpkg/cli-dist ;; esac

install_manager() {
	npm install --global --prefix /opt/node --engine-strict --no-audit --no-fund "$package@$1" &&
		hash -r && "$manager" --version
}

if install_manager "${manager_version:-*}"; then
	installed "$manager $("$manager" --version)"
elif has "$manager" || install_manager '*'; then
	settle_for "$manager" "$manager_version" "$("$manager" --version)"
else
	warn "the project uses $manager, which could not be had; the box has npm $(npm --version)"
fi
