/** Pieces of POSIX shell text that the tools' jobs are made of. */
import { posix } from 'node:path';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { quote } from '../../../src/hosts/shell-text.js';
import type { Invocation } from '../../plugin.js';
import { pathOnHost } from '../scripts/script-files.js';
import { pathWord } from '../scripts/script-job.js';
import { isArchive } from './artifacts.js';

/** A shell word for a path in the job's private folder. */
export function inJob(path: string): string {
  return `"$TOPOPLAN_JOB"/${quote(path)}`;
}

/** A shell word for a file or folder of the CSAR, where it was placed on the host. */
export function placed(invocation: Invocation, path: string): string {
  return pathWord(pathOnHost(invocation, path));
}

/** Stops at the first step that fails. An input named PATH must not hide the host's programs from them. */
export function steps(...lines: string[]): string {
  return ['set -e', 'PATH=$_tp_path', ...lines].join('\n');
}

/** The shell's own printf writes it, so the text shows in no process list. */
export function write(path: string, text: string): string {
  const folder = posix.dirname(path);
  return `${folder === '.' ? '' : `mkdir -p ${inJob(folder)}; `}printf %s ${quote(text)} >${inJob(path)}`;
}

export function fail(message: string, status = 1): string {
  return `{ printf '%s\\n' ${quote(message)} >&2; exit ${status}; }`;
}

function has(program: string): string {
  return `command -v ${program} >/dev/null`;
}

export function needs(program: string, remedy: string): string {
  return `${has(program)} || ${fail(`${program} is not installed. ${remedy}`, 127)}`;
}

/** OpenTOSCA installs the tool that an artifact needs, and its CSARs count on that. */
export function needsOnHost({ implementation }: Invocation, program: string, name: string): string {
  if (implementation.convention === 'opentosca') return `${has(program)} || {\n${installPackages([name])}\n}`;
  return needs(program, `Install the package ${name} on the host, for instance in an earlier operation.`);
}

/** Tools that read UTF-8 files fail or garble them in the C locale, which is what a bare login has. */
export const USE_UTF8 = '[ "$(locale charmap 2>/dev/null)" = UTF-8 ] || export LC_ALL=C.UTF-8';

/** Needs no root if the host has the packages already. */
export function installPackages(names: string[]): string {
  const bad = names.find((name) => !/^[\w@][\w .+:=~@/*-]*$/.test(name));
  if (bad !== undefined) throw new OperationError('bad-input', `"${bad}" is not the name of a package.`);
  const words = names.map(quote).join(' ');
  return `if ${has('apt-get')}; then
  if dpkg-query -W -f '\${Status}\\n' ${words} 2>&1 | grep -qv ' ok installed$'; then
    apt-get update -q || echo 'Going on with the package lists at hand.' >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -qy -o DPkg::Lock::Timeout=300 ${words}
  fi
elif ${has('rpm')} && rpm -q ${words} >/dev/null; then :
elif ${has('dnf')}; then dnf install -y ${words}
elif ${has('yum')}; then yum install -y ${words}
elif ${has('zypper')}; then zypper --non-interactive install ${words}
elif ${has('apk')}; then apk add ${words}
else ${fail('Packages need apt-get, dnf, yum, zypper or apk, and the host has none of them.', 127)}
fi`;
}

/** `folder` is a shell word. */
export function unpack(invocation: Invocation, path: string, folder: string): string {
  const archive = placed(invocation, path);
  if (/\.(tar|tgz|tar\.\w+)$/i.test(path)) return `mkdir -p ${folder}; tar -xof ${archive} -C ${folder}`;
  // Status 1 is a warning, such as for the backslashes of a zip made on Windows.
  return `mkdir -p ${folder}
if ${has('unzip')}; then unzip -qo ${archive} -d ${folder} || [ $? = 1 ]
elif ${has('python3')}; then python3 -m zipfile -e ${archive} ${folder}
elif ${has('busybox')}; then busybox unzip -qo ${archive} -d ${folder}
else ${fail(`Unpacking ${posix.basename(path)} needs unzip or python3 on the host.`, 127)}
fi`;
}

/**
 * Copies a folder of the CSAR to `folder` in the job's, or unpacks an archive there.
 * An archive's single top folder is left out, unless `marker`, a path inside, shows that it has none.
 */
export function checkOut(invocation: Invocation, path: string, folder: string, marker: string): string {
  const target = inJob(folder);
  const parent = `mkdir -p ${inJob(posix.dirname(folder))}`;
  if (!isArchive(path)) return `mkdir -p ${target}; cp -R ${placed(invocation, path)}/. ${target}`;
  const draft = inJob('unpacked');
  return `${unpack(invocation, path, draft)}
rm -rf ${draft}/__MACOSX; ${parent}; set -- ${draft}/*
if [ $# = 1 ] && [ -d "$1" ] && [ ! -e ${draft}/${quote(marker)} ]; then mv "$1" ${target}; rm -rf ${draft}
else mv ${draft} ${target}; fi`;
}
