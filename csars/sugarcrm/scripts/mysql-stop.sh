#!/bin/sh
set -eu
service mariadb stop
