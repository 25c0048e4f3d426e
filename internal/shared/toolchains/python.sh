# shellcheck shell=sh source-path=SCRIPTDIR
# python.sh VERSION [TOOL...]; the version may be empty.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
wanted=$1
shift

version() { python3 -c 'import platform; print(platform.python_version())'; }

# uv brings builds of every version that need nothing from the distribution.
download() {
	python3 -m venv tools && tools/bin/pip install --quiet --retries 1 uv &&
		UV_PYTHON_INSTALL_DIR=/opt/pythons tools/bin/uv python install "$wanted" &&
		python=$(UV_PYTHON_INSTALL_DIR=/opt/pythons tools/bin/uv python find --managed-python "$wanted") &&
		ln -s "$(dirname "$(dirname "$python")")" /opt/python && hash -r
}

has pip3 || apt_install python3 python3-dev python3-pip python3-setuptools python3-venv python-is-python3
[ -z "$wanted" ] || is_version "$(version)" "$wanted" || download || settle_for Python "$wanted" "$(version)"
installed "Python $(version)"

# A project's own versions of these go into its .venv, and come first.
from_debian() {
	case $1 in pytest | poetry) package=python3-$1 ;; mypy | black) package=$1 ;; *) return 1 ;; esac
	[ ! -e /opt/python ] && apt_install "$package"
}
for tool; do
	has "$tool" || from_debian "$tool" || python3 -m pip install --quiet --retries 1 --break-system-packages "$tool" ||
		warn "the project uses $tool, which could not be had for the image (--rebuild tries again)"
done
