# shellcheck shell=sh source-path=SCRIPTDIR
# c.sh PACKAGE...
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

apt_install ninja-build "$@"
! has cmake || installed CMake "$(cmake --version | sed -n 's/^cmake version //p')"
! has meson || installed Meson "$(meson --version)"

# CMake reads this file first. A box cannot reach GitHub, from where projects fetch GoogleTest.
touch /etc/ralph-box/sources.cmake
if [ -d /usr/src/googletest ]; then
	echo 'set(FETCHCONTENT_SOURCE_DIR_GOOGLETEST /usr/src/googletest CACHE PATH "")' >/etc/ralph-box/sources.cmake
	installed "Debian's GoogleTest" "$(dpkg-query --show --showformat '${source:Upstream-Version}' googletest)"
fi
