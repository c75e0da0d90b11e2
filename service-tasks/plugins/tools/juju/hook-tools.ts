export const HOOK_TOOLS = `config-get relation-get relation-set relation-ids relation-list unit-get network-get
  open-port close-port opened-ports juju-log status-set status-get is-leader application-version-set
  action-get action-set action-log action-fail`.split(/\s+/);

/**
 * All hook tools in one POSIX script, which goes by the name that it is called by.
 * A set of settings is a folder with a file for each. `.KEY` beside one says that its text is JSON already.
 * `$TOPOPLAN_UNIT` holds `config`, `ports`, and `relations/ID/UNIT`, with a dash for the slash in a unit's name.
 */
export const HOOK_TOOL_SCRIPT = String.raw`#!/bin/sh
umask 077
tool=$(basename "$0") unit=$TOPOPLAN_UNIT format=smart relation=$JUJU_RELATION_ID app= bare=
die() { printf '%s\n' "ERROR $tool: $*" >&2; exit 2; }

left=$#
while [ $left -gt 0 ]; do
  word=$1; shift; left=$((left - 1))
  case $word in --*=*) value=${'$'}{word#*=} word=${'$'}{word%%=*};;
    --format | -r | --relation | -o | --output | -l | --log-level | --endpoints | --file) value=$1; shift; left=$((left - 1));;
  esac
  case $word in
    --format) format=$value;;
    -r | --relation) relation=$value;;
    -o | --output) exec >"$value";;
    --app) app=yes;;
    --ingress-address | --bind-address | --primary-address) bare=yes;;
    --file) die 'settings in a file are not supported, give KEY=VALUE';;
    -h | --help) echo "Usage: $tool [options] [arguments]"; exit;;
    --) while [ $left -gt 0 ]; do set -- "$@" "$1"; shift; left=$((left - 1)); done;;
    -a | --all | -l | --log-level | --debug | --endpoints | --application | --include-data) ;;
    *) set -- "$@" "$word";;
  esac
done

json() {
  { cat; echo; } | LC_ALL=C awk 'BEGIN {
    for (i = 1; i < 32; i++) code[sprintf("%c", i)] = sprintf("\\u%04x", i)
    code["\""] = "\\\""; code["\\"] = "\\\\"; printf "\""
  } {
    if (NR > 1) printf "\\n"
    for (i = 1; i <= length($0); i++) { c = substr($0, i, 1); printf "%s", (c in code) ? code[c] : c }
  } END { printf "\"" }'
}
checked() { case $1 in '' | .* | */*) die "\"$1\" cannot be a key";; esac; }
encoded() { if [ -e "$1/.$2" ]; then cat "$1/$2"; else json <"$1/$2"; fi; }
say() { if [ "$format" = smart ]; then printf %s "$1"; else printf %s "$1" | json; fi; echo; }
one() {
  checked "$2"
  if [ ! -f "$1/$2" ]; then [ "$format" = smart ] || echo null
  elif [ "$format" != smart ]; then encoded "$1" "$2"; echo
  elif [ -e "$1/.$2" ]; then sed 's/^true$/True/; s/^false$/False/' "$1/$2"; echo
  else cat "$1/$2"; echo; fi
}
all() {
  comma=
  [ "$format" != json ] || printf '{'
  for file in "$1"/*; do
    [ -f "$file" ] || continue
    key=$(basename "$file")
    if [ "$format" = json ]; then printf %s "$comma"; printf %s "$key" | json; printf :; encoded "$1" "$key"; comma=,
    else printf '%s: ' "$key"; encoded "$1" "$key"; echo; fi
  done
  [ "$format" != json ] || echo '}'
}
get() { case $2 in '' | -) all "$1";; *) one "$1" "$2";; esac; }
list() {
  if [ "$format" = smart ]; then cat; return; fi
  comma=; printf '['
  while IFS= read -r item; do printf %s "$comma"; printf %s "$item" | json; comma=,; done
  echo ']'
}
names() { for file in "$@"; do [ ! -e "$file" ] || basename "$file"; done; }
output() { printf '\000%s=%s\000' "$1" "$2" >>"$TOPOPLAN_OUTPUTS"; }
related() {
  [ -n "$relation" ] || die 'no relation id specified'
  for folder in "$unit/relations/"*":${'$'}{relation##*:}"; do [ -d "$folder" ] || die "relation $relation not found"; done
}
remotes() { names "$folder"/* | grep -Fvx "$own" | sed 's/-\([0-9]*\)$/\/\1/'; }
port() { case $1 in */* | icmp) echo "$1";; *) echo "$1/tcp";; esac | tr 'A-Z/' 'a-z_'; }
ports() { names "$unit/ports"/* | tr _ /; }
own=$(echo "$JUJU_UNIT_NAME" | tr / -)

case $tool in
  config-get) get "$unit/config" "$1";;
  action-get) get "$TOPOPLAN_JOB/action" "$1";;
  relation-ids) names "$unit/relations/${'$'}{1:-$JUJU_RELATION}":* | list;;
  relation-list) related; if [ -n "$app" ]; then say "$(remotes | sed 's|/.*||; q')"; else remotes | list; fi;;
  relation-get)
    related; who=${'$'}{2:-$JUJU_REMOTE_UNIT}
    [ -n "$who" ] || die 'no unit id specified'
    for settings in "$folder/$(echo "$who" | tr / -)" "$folder/$who"-[0-9]*; do [ ! -d "$settings" ] || break; done
    get "$settings" "$1";;
  relation-set)
    related; mkdir -p "$folder/$own"
    for pair; do
      case $pair in *=*) key=${'$'}{pair%%=*} value=${'$'}{pair#*=};; *) die "expected KEY=VALUE, got \"$pair\"";; esac
      checked "$key"
      if [ -n "$value" ]; then printf %s "$value" >"$folder/$own/$key"; else rm -f "$folder/$own/$key"; fi
      output "$key" "$value"
    done;;
  action-set) for pair; do output "${'$'}{pair%%=*}" "${'$'}{pair#*=}"; done;;
  action-fail) printf '%s\n' "${'$'}{1:-The action failed.}" >"$TOPOPLAN_JOB/failed";;
  unit-get) case $1 in private-address | public-address) say "$TOPOPLAN_ADDRESS";; *) die "unknown setting \"$1\"";; esac;;
  network-get)
    if [ -n "$bare" ]; then say "$TOPOPLAN_ADDRESS"; exit; fi
    address=$(printf %s "$TOPOPLAN_ADDRESS" | json)
    printf '{"bind-addresses": [{"addresses": [{"value": %s, "address": %s}]}], "ingress-addresses": [%s]}\n' "$address" "$address" "$address";;
  open-port | close-port)
    [ -n "$1" ] || die 'no port specified'
    mkdir -p "$unit/ports"
    if [ "$tool" = open-port ]; then : >"$unit/ports/$(port "$1")"; else rm -f "$unit/ports/$(port "$1")"; fi
    output opened_ports "$(ports | paste -s -d , -)";;
  opened-ports) ports | list;;
  juju-log | action-log) printf '%s\n' "$*" >&2;;
  status-set)
    case $1 in maintenance | blocked | waiting | active) ;; *) die "invalid status \"$1\"";; esac
    printf %s "$1" >"$unit/status"; printf 'status: %s\n' "$*" >&2
    output workload_status "$1"; output workload_message "$2";;
  status-get)
    status=$(cat "$unit/status" 2>/dev/null || echo unknown)
    if [ "$format" = smart ]; then echo "$status"; else echo "{\"status\": \"$status\", \"message\": \"\", \"status-data\": {}}"; fi;;
  is-leader)
    case $format$JUJU_UNIT_NAME in smart*/0) echo True;; smart*) echo False;; */0) echo true;; *) echo false;; esac;;
  application-version-set) output application_version "$1";;
esac
`;
