#!/bin/sh
# The database reads records.json for every request, and only ever replaces it whole. So all of this is safe while it runs.
set -eu
records=$HOME/softcare/$TOPOPLAN_APPLICATION/$TOPOPLAN_INSTANCE/records.json

case $TOPOPLAN_OPERATION in
configure) [ -e "$records" ] || printf '%s\n' "$FIRST_RECORDS" >"$records" ;;
backup) cp "$records" "$TOPOPLAN_STATE" ;;
restore)
  cp "$TOPOPLAN_STATE" "$records.restored"
  mv "$records.restored" "$records"
  ;;
esac
