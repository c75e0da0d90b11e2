#!/usr/bin/env node
/**
 * The `topoplan` executable. Compiling is a quarter of a short deploy, so it loads the bundle's chunks with the
 * code that V8 compiled for them the last time that the same command ran.
 */
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { Script } from 'node:vm';
import envPaths from 'env-paths';

/** Set by the build. Chunks are named after their content, so compiled code cannot outlive its source. */
declare const MAIN_CHUNK: string;

const require = createRequire(import.meta.url);
// Importing it as an ES module would load all that it exports, streams included.
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs') as typeof import('node:fs');

const cacheFolder = envPaths('topoplan', { suffix: '' }).cache;
const cacheFile = join(cacheFolder, /^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] ?? 'help');
const cached = bestEffort(() => deserialize(readFileSync(cacheFile)) as Map<string, Buffer>);
const scripts = new Map<string, Script>();

/** A cache that cannot be read or written only costs time. */
function bestEffort<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  const filename = join(import.meta.dirname, name);
  if (require.cache[filename]) return require.cache[filename].exports;
  const source = readFileSync(filename, 'utf8');
  // Only Node's own loader can serve a dynamic import, which is how extensions are loaded.
  if (source.includes('import(') && /(?<![\w#$.])import\(/.test(source)) return require(name);
  const script = new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename,
    cachedData: cached?.get(name),
  });
  scripts.set(name, script);
  // An extension that imports the library has to get these same modules.
  const module = (require.cache[filename] = { exports: {}, loaded: true } as NodeJS.Module);
  script.runInThisContext()(module.exports, load, module, filename, import.meta.dirname);
  return module.exports;
}

process.on('exit', () => {
  if ([...scripts.values()].every(({ cachedDataRejected }) => cachedDataRejected === false)) return;
  bestEffort(() => {
    const kept = cached?.has(MAIN_CHUNK) ? [...cached] : [];
    const compiled = [...scripts].map(([name, script]) => [name, script.createCachedData()] as const);
    mkdirSync(cacheFolder, { recursive: true, mode: 0o700 });
    writeFileSync(`${cacheFile}.${process.pid}`, serialize(new Map([...kept, ...compiled])));
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  });
});

load(MAIN_CHUNK);
