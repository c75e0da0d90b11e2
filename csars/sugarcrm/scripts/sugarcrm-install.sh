#!/bin/sh
set -eu
install -D -m 644 "$(dirname "$0")/../app/index.php" /var/www/sugarcrm/index.php
mkdir -p /etc/sugarcrm
printf '%s' "$Title" > /etc/sugarcrm/title
