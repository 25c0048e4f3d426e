# shellcheck shell=sh source-path=SCRIPTDIR
# Chromium, for projects with browser tests. Cypress also needs a display.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

if ! apt_install chromium fonts-liberation xvfb xauth || ! has chromium; then
	# Ubuntu has it only as a snap, which no container can run.
	if grep -qx 'ID=debian' /etc/os-release; then exit 1; fi
	warn "the project has browser tests, but this base image offers no Chromium; use a Debian base, or install a browser in .ralph/Dockerfile"
	exit 0
fi

# Chromium's own sandbox needs privileges that a box does not have.
# shellcheck disable=SC2016
echo 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"' >/etc/chromium.d/ralph-box
# Playwright looks here for its "chrome" channel.
mkdir -p /opt/google/chrome
printf '#!/bin/sh\nexec /usr/bin/chromium "$@"\n' >/opt/google/chrome/chrome
chmod +x /opt/google/chrome/chrome

# By default it looks for its own download, in a folder that is numbered for each of its releases.
browsers=/opt/ralph-box/seed/.cache/ms-playwright
for program in chrome-linux/chrome chrome-linux64/chrome chrome-linux/headless_shell \
	chrome-headless-shell-linux64/chrome-headless-shell; do
	mkdir -p "/opt/playwright/${program%/*}"
	ln -s /opt/google/chrome/chrome "/opt/playwright/$program"
done
touch /opt/playwright/INSTALLATION_COMPLETE /opt/playwright/DEPENDENCIES_VALIDATED
mkdir -p $browsers
for number in $(seq 1000 1400); do
	ln -s /opt/playwright "$browsers/chromium-$number"
	ln -s /opt/playwright "$browsers/chromium_headless_shell-$number"
done

installed Chromium "$(chromium --version | cut -d ' ' -f 2)"
