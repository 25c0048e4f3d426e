# shellcheck shell=sh source-path=SCRIPTDIR
# workflow.sh PACKAGE...
# The packages that the project's CI installs. They are named for its own system, so some may not exist here.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

apt_install "$@" && exit 0
for package; do
	apt_install "$package" || warn "the project's workflow installs $package, which could not be had for the image"
done
