#!/bin/sh
set -eu
umask 027
# It logs in first, so that wrong settings fail here and not on the page.
php <<'PHP'
<?php
$settings = [
    'hostname' => getenv('TARGET_VMIP'),
    'port' => (int) getenv('DBPort'),
    'database' => getenv('DBName'),
    'username' => getenv('DBUser'),
    'password' => getenv('DBPassword'),
];
new mysqli(...$settings);
file_put_contents('/etc/sugarcrm/database.json', json_encode($settings)) or exit(1);
PHP
chgrp www-data /etc/sugarcrm/database.json
