/**
 * The host's side of the job protocol, in POSIX sh.
 *
 * A session is `sh | sh`. The first shell, the launcher, reads requests and works on each in the background.
 * To answer, it writes one short command to the second, the reporter, so answers never interleave.
 * Each request is one compound command, so one that arrives in part does nothing.
 *
 * A job is decided by two files, each created exclusively:
 * - `jobs/ID.claim` holds the runner's process id, `cancelled` if a stop came first, or `void` if a restart
 *   of the host may have erased it. It outlives the folder.
 * - `jobs/ID/status` holds `exit N` from the runner, or `cancelled` or `timeout` if a stop came first.
 */
import { quote } from './shell-text.js';

export const SESSION_SCRIPT = 'sh | sh';
export const JOBS_FOLDER = '.topoplan/jobs';
export const FILES_FOLDER = '.topoplan/files';

/** Output is read in slices that begin at a multiple of this. */
export const BLOCK_BYTES = 512;
const SLICE_BLOCKS = 512;
export const SLICE_BYTES = SLICE_BLOCKS * BLOCK_BYTES;
export const MAX_OUTPUTS_BYTES = 1024 * 1024;
const GRACE_SECONDS = 5;
const SETUP_FAILED = 97;

/** Sets `$_tp_said` to a text that changes whenever the host starts, or to nothing. */
export const READ_BOOT =
  'read -r _tp_said </proc/sys/kernel/random/boot_id || _tp_said=$(sysctl -n kern.boottime | tr -cd 0-9)';

/** Leads the job's process group. Arguments: `topoplan:ID`, the job's folder, the home, and `sudo` or nothing. */
const RUNNER = `
kill -0 -$$ || { echo 'cannot make a process group, install setsid'; exit ${SETUP_FAILED}; }
trap : HUP INT TERM
set -C
true >"$2.claim" || exit 0
set +C
echo $$ >>"$2.claim" && mkdir -p -m 700 "$2" && true >>"$2/outputs" || exit ${SETUP_FAILED}
exec >/dev/null 2>&1
[ -z "$4" ] || true >"$2/sudo"
[ ! -e "$2/status" ] || exit 0
if [ -z "$4" ]; then (eval "$_tp_body") </dev/null >>"$2/stdout" 2>>"$2/stderr"
else sudo -n sh -s "$@" >>"$2/stdout" 2>>"$2/stderr" <<_TP_BODY
{ $_tp_body
} </dev/null
_TP_BODY
fi
_tp_status=$?
set -C
echo "exit $_tp_status" >"$2/status"
exit 0`;

/** A process id alone proves nothing after a reboot, so the runner is known by its arguments. */
const SHARED = String.raw`
_tp_get() { _tp_line=; [ ! -f "$1" ] || read -r _tp_line <"$1"; }
_tp_alive() {
  if [ -r /proc/self/cmdline ]; then _tp_args=$(tr '\000' ' ' <"/proc/$_tp_pid/cmdline")
  else _tp_args=$(ps -p "$_tp_pid" -o args=); fi
  case $_tp_args in *" topoplan:${'$'}{_tp_job##*/} "*) return 0;; esac
  return 1
}`;

const LAUNCHER = String.raw`
_tp_tell() { trap - EXIT; printf '%s\n' "$*" >&3; }
_tp_refuse() {
  _tp_tell "_tp_say $_tp_token $1 '$(printf %s "$2" | LC_ALL=C tr -c 'A-Za-z0-9 ,./:_-' ' ' | cut -c 1-300)'"
  exit
}
_tp_pause() { sleep 0.1 || { sleep 1; _tp_ticks=$((_tp_ticks + 9)); }; _tp_ticks=$((_tp_ticks + 1)); }
_tp_probe() {
  [ -z "$_tp_root" ] || return 0
  if [ "$(id -u)" = 0 ]; then _tp_root=already; elif sudo -n true </dev/null; then _tp_root=sudo; else _tp_root=no; fi
}
_tp_enter() {
  HOME=$1 _tp_job=$1/${JOBS_FOLDER}/$2 _tp_missing= _tp_sudo=
  trap '[ -e "$_tp_job.claim" ] || _tp_tell _tp_say $_tp_token refused its shell gave up, perhaps out of processes' EXIT
  [ -d "$1/${FILES_FOLDER}" ] && [ -d "$1/${JOBS_FOLDER}" ] ||
    _tp_why=$(mkdir -p -m 700 "$1/${JOBS_FOLDER}" "$1/${FILES_FOLDER}" 2>&1) || _tp_refuse refused "$_tp_why"
  cd "$1" || _tp_refuse refused "cannot enter $1"
}
_tp_has() {
  _tp_get "$2"
  [ "$_tp_line" = "$3" ] || return
  if [ -e "$1" ] || [ "$_tp_root" != sudo ]; then _tp_test=test; else _tp_test='sudo -n test'; fi
  $_tp_test -e "$1" && { [ -z "$4" ] || ! $_tp_test "$1" -nt "$2"; }
}
if command -v setsid; then _tp_detach=setsid; else _tp_detach=_tp_monitor; fi
# A background command ignores INT and QUIT, and no shell can undo that for the scripts below it.
if env --default-signal=INT,QUIT true; then _tp_detach="$_tp_detach env --default-signal=INT,QUIT"; fi
_tp_monitor() { sh -c 'set -m; "$@" <&0 & wait $!' sh "$@"; }
_tp_start() {
  [ -z "$_tp_missing" ] || { _tp_tell "_tp_say $_tp_token missing"; exit; }
  if [ -n "$2" ]; then
    { trap 'kill $!; exit' TERM; sleep "$2" & wait $! && { trap '' TERM; _tp_stop timeout; }; } 3>&- &
    _tp_timer=$!
  fi
  _tp_why=$($_tp_detach sh -s "topoplan:${'$'}{_tp_job##*/}" "$_tp_job" "$HOME" "$_tp_sudo" 2>&1 3>&- <<_TP_JOB
{ _tp_body=$1
$_tp_runner
}
_TP_JOB
)
  _tp_status=$?
  [ -z "$2" ] || kill "$_tp_timer"
  [ $_tp_status != ${SETUP_FAILED} ] && { [ -e "$_tp_job.claim" ] || [ -z "$_tp_why" ]; } || _tp_refuse refused "$_tp_why"
}
_tp_signal() {
  if [ -e "$_tp_job/sudo" ]; then sudo -n sh -c "kill -$1 -$_tp_pid"; else kill "-$1" "-$_tp_pid"; fi
}
_tp_stop() {
  set -C
  echo cancelled >"$_tp_job.claim" && return
  _tp_ticks=0
  until _tp_get "$_tp_job.claim"; [ -n "$_tp_line" ] || [ $_tp_ticks -ge 20 ]; do _tp_pause; done
  _tp_pid=$_tp_line
  if _tp_alive; then mkdir -p -m 700 "$_tp_job"; echo "$1" >"$_tp_job/status"; _tp_ours=1; else _tp_ours=; fi
  _tp_get "$_tp_job/status"
  case $_tp_line in cancelled | timeout) ;; *) return;; esac
  if [ -n "$_tp_ours" ]; then
    _tp_signal TERM
    _tp_ticks=0
    while _tp_signal 0; do
      [ $_tp_ticks -lt ${GRACE_SECONDS * 10} ] || { _tp_signal KILL; _tp_pause; break; }
      _tp_pause
    done
  else
    _tp_ticks=0
    while [ ! -e "$_tp_job/stopped" ] && [ $_tp_ticks -le ${GRACE_SECONDS * 10} ] && _tp_signal 0; do _tp_pause; done
  fi
  true >>"$_tp_job/stopped"
}
_tp_remove() {
  rm -rf "$@" && return
  for _tp_job; do
    [ -e "$_tp_job" ] || continue
    chmod -R u+rwx "$_tp_job"
    rm -rf "$_tp_job" || sudo -n rm -rf "$_tp_job"
  done
}`;

/**
 * `_tp_report TOKEN KIND FOLDER [OUT ERR]` answers with the job's state, a slice of each stream and the outputs.
 * OUT and ERR are a block number, `end` or `none`; they default to those last asked for.
 * A `glance` forks nothing unless the job has printed something since.
 * An answer is held back to be written in one piece, since sshd makes a packet of each write.
 */
const REPORTER = `
exec 2>/dev/null
_tp_say() { printf %s "$_tp_part$*$_tp_end"; }
_tp_judge() {
  [ -e "$_tp_job.claim" ] || { _tp_state=absent; return; }
  _tp_get "$_tp_job.claim"
  _tp_pid=$_tp_line
  case $_tp_pid in '') _tp_state=blank; return;; cancelled) _tp_state=cancelled; return;; esac
  _tp_get "$_tp_job/status"
  if [ -z "$_tp_line" ]; then
    if [ "$1" = glance ]; then kill -0 "$_tp_pid"; else _tp_alive; fi && { _tp_state=running; return; }
    _tp_get "$_tp_job/status"
  fi
  _tp_state=\${_tp_line:-lost}
  case $_tp_state in cancelled | timeout) [ -e "$_tp_job/stopped" ] || _tp_state=stopping;; esac
}
_tp_flush() { printf %s "$_tp_held$1"; _tp_held=; }
_tp_slice() {
  _tp_held=$_tp_held$_tp_part
  [ -s "$1" ] && [ "$2" != none ] || return
  _tp_block=$2
  [ "$2" != end ] || _tp_block=$(($(wc -c <"$1") / ${BLOCK_BYTES} - ${SLICE_BLOCKS - 1}))
  [ "$_tp_block" -gt 0 ] || _tp_block=0
  _tp_flush
  echo "$_tp_block"
  dd if="$1" bs=${BLOCK_BYTES} skip="$_tp_block" count=${SLICE_BLOCKS}
}
_tp_report() {
  _tp_job=$3 _tp_out=\${4:-0} _tp_err=\${5:-0}
  _tp_judge "$2"
  if [ -z "$4" ]; then [ ! -s "$3/seen" ] || read -r _tp_out _tp_err <"$3/seen"
  else
    if [ "$2 $_tp_state" = 'glance running' ]; then
      [ "$3/seen" -nt "$3/stdout" ] && _tp_out=none
      [ "$3/seen" -nt "$3/stderr" ] && _tp_err=none
    fi
    echo "$4 $5" >"$3/seen"
  fi
  _tp_held="$_tp_part$1 $2 $_tp_state"
  _tp_slice "$3/stdout" "$_tp_out"
  _tp_slice "$3/stderr" "$_tp_err"
  _tp_held=$_tp_held$_tp_part
  case $_tp_state in exit*)
    [ ! -s "$3/outputs" ] || { _tp_flush; dd if="$3/outputs" bs=1024 count=${MAX_OUTPUTS_BYTES / 1024 + 1}; }
  esac
  _tp_flush "$_tp_end"
}`;

/** The first thing to send. Every part of an answer begins with `part`, and the answer ends with `end`. */
export function definitions(part: string, end: string): string {
  const reporter = `_tp_part=${part} _tp_end=${end}${SHARED}${REPORTER}`;
  return `{ exec 3>&1 >/dev/null 2>&1
_tp_runner=${quote(RUNNER)}${SHARED}${LAUNCHER}
_tp_tell ${quote(reporter)}
}`;
}
