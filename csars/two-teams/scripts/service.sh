# A folder stands in for a service.
set -eu
folder="$HOME/$TOPOPLAN_INSTANCE"
case "$TOPOPLAN_OPERATION" in
  *create)
    mkdir -p "$folder/peers"
    printf '%s\n' "$TITLE" > "$folder/title"
    echo "folder=$folder" >> "$TOPOPLAN_OUTPUTS"
    ;;
  *delete) rm -rf "$folder" ;;
esac
