# shellcheck shell=sh source-path=SCRIPTDIR
# python.sh TOOL[==VERSION]...
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

# This linker would stand in for the system's when pip builds an extension, and does not find Debian's libraries.
rm -f /opt/python/compiler_compat/ld

# A project's own versions of these go into its .venv, and come first.
pip_install() { python3 -m pip install --quiet --retries 1 "$1"; }
for wanted; do
	tool=${wanted%==*}
	has "$tool" || pip_install "$wanted" || { [ "$tool" != "$wanted" ] && pip_install "$tool"; } ||
		warn "the project uses $tool, which could not be had for the image (--rebuild tries again)"
done

# These load the project's packages, so a recipe that calls them must get the Python of its .venv.
for program in /opt/python/bin/pytest /opt/python/bin/mypy; do
	[ ! -f $program ] || sed -i '1s|.*|#!/usr/bin/env python3|' $program
done
