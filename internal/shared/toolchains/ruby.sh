# shellcheck shell=sh source-path=SCRIPTDIR
# ruby.sh
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

# Gems with native code are built by the compiler that built Ruby. The system's stands in for conda-forge's.
[ -d /opt/ruby ] || exit 0
sed -Ei 's#[^ "]*-conda(_cos[0-9])?-linux-gnu-(cc|c\+\+|cpp|gcc|g\+\+|ar|as|ld|nm|ranlib|strip|objcopy|objdump)#\2#g' \
	"$(ruby -e 'puts RbConfig::CONFIG["archdir"]')/rbconfig.rb"
