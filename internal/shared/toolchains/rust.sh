# shellcheck shell=sh source-path=SCRIPTDIR
# rust.sh CHANNEL [-c COMPONENT | -t TARGET]...; the channel is empty unless it is nightly or beta.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
channel=$1
shift

version() { rustc --version | cut -d ' ' -f 2; }

# Only the toolchain stays. rustup would want a home and a network in the box.
from_rustup() {
	export RUSTUP_HOME="$work/rustup" CARGO_HOME="$work/cargo"
	apt_install rustup
	rustup toolchain install "$channel" --no-self-update --profile minimal -c rustfmt -c clippy "$@" || unavailable rust
	mv "$(rustup run "$channel" rustc --print sysroot)" /opt/rust
	apt-get purge -y -q rustup
	ln -s /opt/rust/bin/* /usr/local/bin
	hash -r
	installed Rust "$(version)"
}

# add PACKAGE puts another part of the same release beside the compiler.
add() {
	conda create --prefix "$work/part" --no-deps "$1=$(version)" && cp -a "$work/part/lib" /opt/rust
}

if [ -n "$channel" ]; then
	from_rustup "$@"
elif [ -d /opt/rust ]; then
	add "rust-std-$(rustc -vV | sed -n 's/^host: //p')"
	while [ $# -gt 0 ]; do
		case "$1 $2" in
		-t\ *) add "rust-std-$2" ;;
		'-c rust-src') add rust-src ;;
		'-c rustfmt' | '-c clippy' | '-c rust-analyzer' | '-c rust-docs' | '-c rust-std' | '-c rustc' | '-c cargo') ;;
		*) false ;;
		esac || warn "rust-toolchain.toml asks for $2, which conda-forge does not have for Rust $(version)"
		shift 2
	done
fi
