#!/bin/sh
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libapache2-mod-php php-mysql
service apache2 restart
