#!/bin/sh
# The lifecycle of every service.
set -eu
scripts=$(dirname "$0")
# Several hosts may share one home, so each instance has a folder of its own.
folder=$HOME/softcare/$TOPOPLAN_APPLICATION/$TOPOPLAN_INSTANCE

# An SSH login often has a short PATH.
find_node() {
  PATH=$PATH:/usr/local/bin:/opt/homebrew/bin:/snap/bin:$HOME/.local/bin:$HOME/.volta/bin
  for bin in "$HOME"/.nvm/versions/node/*/bin; do PATH=$PATH:$bin; done
  command -v "${NODE_BINARY:-node}" && return
  echo "Cannot find ${NODE_BINARY:-node}. Install Node.js 20 or later, or give its path in the input node_path." >&2
  return 1
}

control() {
  node=$(find_node)
  cd "$folder"
  "$node" "$scripts/control.mjs" "$1"
}

case $TOPOPLAN_OPERATION in
create)
  mkdir -p "$folder/code" "$folder/targets" "$folder/calls"
  cp -R "$CODE/." "$folder/code"
  ;;
start) control start >>"$TOPOPLAN_OUTPUTS" ;;
check | test) control "$TOPOPLAN_OPERATION" ;;
stop | delete)
  # Only a service that was started has a process id.
  if [ -e "$folder/pid" ]; then control stop; fi
  if [ "$TOPOPLAN_OPERATION" = delete ]; then rm -rf "$folder"; fi
  ;;
esac
