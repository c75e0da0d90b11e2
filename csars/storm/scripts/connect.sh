#!/bin/sh
# Fills the peer's URL into the source's storm.yaml, which is there only after the source's configure.
set -eu
cd "$HOME/storm/$TOPOPLAN_APPLICATION/$TOPOPLAN_SOURCE"
sed "s|^$PEER:.*|$PEER: $PEER_URL|" storm.yaml >storm.yaml.new
mv storm.yaml.new storm.yaml
