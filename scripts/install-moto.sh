#!/bin/sh
# Prints the path of moto_server, the AWS emulator of the system tests. It comes from conda-forge on first use,
# unless MOTO_SERVER names one.
set -eu
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/topoplan/moto
server=${MOTO_SERVER:-$prefix/bin/moto_server}

if [ -z "${MOTO_SERVER:-}" ] && [ ! -x "$server" ]; then
  if ! command -v micromamba >/dev/null; then
    echo 'The EC2 tests need moto 5. Install micromamba, or set MOTO_SERVER to the path of moto_server.' >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'moto=5' >&2
fi
echo "$server"
