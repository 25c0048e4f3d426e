# shellcheck shell=sh source-path=SCRIPTDIR
# rust.sh CHANNEL [RUSTUP_OPTION...]; the channel may be empty.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
wanted=$1
shift

version() { rustc --version | cut -d ' ' -f 2; }

# Only the toolchain stays. rustup would want a home and a network in the box.
download() {
	export RUSTUP_HOME="$work/rustup" CARGO_HOME="$work/cargo"
	apt_install rustup || return
	rustup toolchain install "$wanted" --no-self-update --profile minimal -c rustfmt -c clippy "$@" &&
		mv "$(rustup run "$wanted" rustc --print sysroot)" /opt/rust
	apt-get purge -y -q rustup
	hash -r
	[ -d /opt/rust ]
}

if [ -z "$wanted" ] || ! download "$@"; then
	has cargo || apt_install rustc cargo rustfmt rust-clippy
	[ -z "$wanted" ] || is_version "$(version)" "$wanted" || settle_for Rust "$wanted" "$(version)"
fi
installed "Rust $(version)"
