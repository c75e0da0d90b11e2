import { posix } from 'node:path';
import { quote } from '../../../src/hosts/shell-text.js';
import type { Script } from './script-files.js';
import { pathWord, variableName } from './script-job.js';

const POSIX_SHELL = /^(ba|da|a|k|mk|z)?sh$/;

/** Shell text that replaces the current shell with the script. `collected` names variables to keep as outputs. */
export function shellCommand(path: string, script: Script, collected: string[]): string {
  const [program = '/bin/sh', ...options] = interpreterOf(script.shebang);
  const name = posix.basename(program);
  const search = `_tp_program=$(PATH=$_tp_path; command -v ${quote(name)}) ||
{ echo ${quote(`${name} is not installed, and the script's first line asks for it`)} >&2; exit 127; }`;
  const find = posix.isAbsolute(program) ? `_tp_program=${quote(program)}; [ -x "$_tp_program" ] || ${search}` : search;
  const sourced = collected.length > 0 && POSIX_SHELL.test(name);
  const words = sourced ? [...options.filter((word) => !/^--?$/.test(word)), '-c', collector(collected)] : options;
  const run = `exec "$_tp_program" ${[...words.map(quote), pathWord(path)].join(' ')}`;
  return `${find}\n${keepingOutput(run, script)}`;
}

/** `env` would search the `PATH` that an input may have replaced. */
export function interpreterOf(shebang: string[]): string[] {
  const [first = '', ...rest] = shebang;
  const command = rest[0] === '-S' ? rest.slice(1) : rest;
  return posix.basename(first) === 'env' && /^[\w/][^=]*$/.test(command[0] ?? '') ? command : shebang;
}

/**
 * A script's variables end with its shell, so this sources it and reads them on the way out.
 * The script may set an EXIT trap of its own, hence also the alias and the call at the end.
 */
function collector(names: string[]): string {
  const records = names.map((name) => {
    const variable = variableName(name);
    return `[ -z "\${${variable}+set}" ] || printf '\\000%s=%s\\000' ${quote(name)} "$${variable}"`;
  });
  return `_tp_outputs=$TOPOPLAN_OUTPUTS
_tp_collect() { { printf '\\000\\000'; ${records.join('; ')}; } >>"$_tp_outputs"; }
_tp_exit() { { _tp_status=$?; _tp_collect; } 2>/dev/null; \\exit "\${1:-$_tp_status}"; }
trap '{ _tp_collect; } 2>/dev/null' EXIT
[ -z "\${BASH_VERSION-}" ] || shopt -s expand_aliases
alias exit=_tp_exit
. "$0"
_tp_exit`;
}

/** A job's output goes to files, which `>/dev/stderr` in the script would open anew and empty. */
export function keepingOutput(run: string, { text }: Script): string {
  return /\/dev\/std(out|err)|\/fd\/[12]\b/.test(text?.content.toString('latin1') ?? '') ? throughPipes(run) : run;
}

/** A daemon may keep the pipes open, so the wait for them to drain is bounded. */
function throughPipes(run: string): string {
  return `_tp_pipe=$TOPOPLAN_JOB/pipe
command -p mkfifo "$_tp_pipe.1" "$_tp_pipe.2" || exit
command -p cat "$_tp_pipe.1" & _tp_out=$!
command -p cat "$_tp_pipe.2" >&2 & _tp_err=$!
(${run}) >"$_tp_pipe.1" 2>"$_tp_pipe.2"
_tp_status=$?
command -p rm "$_tp_pipe.1" "$_tp_pipe.2"
for _tp_wait in 0.01 0.05 0.2 0.5; do
  kill -s 0 "$_tp_out" || kill -s 0 "$_tp_err" || break
  command -p sleep "$_tp_wait" || { command -p sleep 1; break; }
done 2>/dev/null
exit "$_tp_status"`;
}
