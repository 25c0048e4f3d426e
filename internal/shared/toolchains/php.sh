# shellcheck shell=sh source-path=SCRIPTDIR
# php.sh
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

has composer || apt_install composer unzip php-cli php-bcmath php-curl php-gd php-gmp php-intl php-mbstring \
	php-mysql php-pgsql php-sqlite3 php-xml php-zip
installed PHP "$(php -r 'echo PHP_VERSION;')"

# Debian's Composer starts Debian's PHP, and would choose packages for that.
[ "$(command -v composer)" = /usr/bin/composer ] && [ "$(command -v php)" != /usr/bin/php ] || exit 0
printf '#!/bin/sh\nexec php -d include_path=/usr/share/php /usr/bin/composer "$@"\n' >/usr/local/bin/composer
chmod +x /usr/local/bin/composer
if ! /usr/local/bin/composer --no-interaction --version; then
	rm /usr/local/bin/composer
	warn "Composer does not run on the project's PHP, so it chooses packages for Debian's"
fi
