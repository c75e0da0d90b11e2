#!/bin/sh
# Runs on the source's host. The service reads its targets for every call, so a change holds at once.
set -eu
folder=$HOME/softcare/$TOPOPLAN_APPLICATION/$TOPOPLAN_SOURCE

case $TOPOPLAN_OPERATION in
add_target)
  printf '%s %s' "$TARGET_API" "$TARGET_URL" >"$folder/target.new"
  mv "$folder/target.new" "$folder/targets/$TOPOPLAN_TARGET"
  ;;
remove_target)
  rm -f "$folder/targets/$TOPOPLAN_TARGET"
  # The target may be taken down next, so the calls that are under way finish first. A crash leaves old ones behind.
  waited=0
  for call in "$folder"/calls/*; do
    while [ -e "$call" ] && [ $((waited += 1)) -le 200 ]; do sleep 0.05; done
    rm -f "$call"
  done
  ;;
esac
