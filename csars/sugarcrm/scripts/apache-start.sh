#!/bin/sh
set -eu
# A restart also covers a machine on which installing has started it already.
service apache2 restart
