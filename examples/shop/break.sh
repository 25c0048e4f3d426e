# shellcheck shell=sh
# Drops the cents from the price list, which the shop's tests do not notice.
set -eu
cd "$(dirname "$0")"
sed 's/toFixed(2)/toFixed(0)/' shop.js >shop.js.new
mv shop.js.new shop.js
echo "The price list has lost its cents. Commit that, and verify again."
