#!/bin/sh
# Installs the Debian packages that the system tests run against, if any is missing.
set -eu
packages=$(cat "$(dirname "$0")"/../test/system/packages/*.txt)

missing=''
for package in $packages; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

[ "$(id -u)" = 0 ] && as_root='' || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
