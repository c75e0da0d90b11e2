#!/bin/sh
# The lifecycle of every stand-in daemon.
set -eu
folder=$HOME/storm/$TOPOPLAN_APPLICATION/$TOPOPLAN_INSTANCE
mkdir -p "$folder"
cd "$folder"

case $TOPOPLAN_OPERATION in
create) cp "$(dirname "$0")/stand-in.mjs" . ;;
configure)
  # Written afresh, with blanks that connect.sh fills in.
  printf 'zookeeper:\nnimbus:\n' >storm.yaml
  ;;
start)
  # The daemon writes its URL to descriptor 3 and closes it once it answers.
  url=$(nohup node "$folder/stand-in.mjs" 3>&1 >daemon.log 2>&1 & echo $! >pid)
  [ -n "$url" ] || { cat daemon.log >&2; exit 1; }
  echo "$url" >url
  echo "url=$url" >>"$TOPOPLAN_OUTPUTS"
  ;;
stop)
  [ ! -e url ] || node stand-in.mjs stop "$(cat url)"
  rm -f url pid
  ;;
delete) rm -rf "$folder" ;;
esac
