#!/bin/sh
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends apache2
