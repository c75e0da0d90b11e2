import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { promisify } from 'node:util';

export const PACKAGE_FOLDER = '/var/cache/topoplan-sugarcrm';
const PACKAGES = ['apache2', 'libapache2-mod-php', 'php-mysql', 'mariadb-server', 'puppet-agent', 'ansible-core'];

const aptGet = (...args) => promisify(execFile)('apt-get', ['-qq', ...args]);

/** Downloads what the machines will install, unless it is there already. Nothing is installed on this machine. */
export async function downloadPackages() {
  await mkdir(`${PACKAGE_FOLDER}/partial`, { recursive: true });
  const settings = ['-o', `Dir::Cache::archives=${PACKAGE_FOLDER}`, '-o', 'Debug::NoLocking=true'];
  const download = () => aptGet('install', '--download-only', '--no-install-recommends', ...settings, ...PACKAGES);
  // A mirror drops old versions, so package lists that are stale or absent make the download fail.
  await download().catch(() => aptGet('update').then(download));
}
