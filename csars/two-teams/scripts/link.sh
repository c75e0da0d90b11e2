# Each end keeps a file for each of its peers.
set -eu
case "$TOPOPLAN_OPERATION" in
  *add_target) touch "$READER/peers/${SUPPLIER##*/}" ;;
  *add_source) touch "$SUPPLIER/peers/${READER##*/}" ;;
  *remove_target) rm -f "$READER/peers/${SUPPLIER##*/}" ;;
  *remove_source) rm -f "$SUPPLIER/peers/${READER##*/}" ;;
esac
