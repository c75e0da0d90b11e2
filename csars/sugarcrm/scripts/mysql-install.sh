#!/bin/sh
set -eu
# Puppet configures it next.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mariadb-server puppet-agent
