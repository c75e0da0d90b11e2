import { dirname } from 'node:path';
import type { CallbackSettings, TomcatSettings } from '../../../service-tasks/plugins/services/index.js';
import { Diagnostics, refusal, suggestion } from '../../tosca/diagnostics.js';
import { defaultGrammar } from '../../tosca/yaml/grammar.js';
import { parseYaml } from '../../tosca/yaml/parse-yaml.js';
import { child, entriesOf, itemsOf, textOf } from '../../tosca/yaml/shape.js';
import { error, keyOf, type YamlNode } from '../../tosca/yaml/tree.js';
import type { Configuration } from './configuration.js';
import { loadExtension } from './extensions.js';

export async function readConfiguration(text: string, file: string): Promise<Configuration> {
  if (text.includes('\0')) throw refusal('bad-encoding', 'The file is not UTF-8 text. Save it as UTF-8.', { file });
  const diagnostics = new Diagnostics();
  const root = parseYaml(text, { path: file, diagnostics, grammar: defaultGrammar });
  checkNames(root, ['tomcat', 'callback', 'extensions']);
  const [tomcat, callback] = [child(root, 'tomcat'), child(root, 'callback')];
  const configuration: Configuration = {
    tomcat: tomcat && readTomcat(tomcat),
    callback: callback && readCallback(callback),
    plugins: [],
    drivers: [],
  };
  for (const entry of itemsOf(child(root, 'extensions'))) {
    const extension = await loadExtension(entry, dirname(file));
    configuration.plugins.push(...(extension?.plugins ?? []));
    configuration.drivers.push(...(extension?.drivers ?? []));
  }
  diagnostics.throwIfErrors();
  return configuration;
}

function readTomcat(node: YamlNode): TomcatSettings {
  const names = ['url', 'user', 'password'];
  checkNames(node, names);
  const missing = names.filter((name) => !child(node, name));
  if (missing.length > 0) error(node, 'bad-setting', `"tomcat" needs ${missing.join(' and ')}.`);
  const [user = '', password = ''] = [textOf(child(node, 'user')), textOf(child(node, 'password'))];
  return { url: urlOf(child(node, 'url')) ?? '', user, password };
}

function readCallback(node: YamlNode): CallbackSettings {
  checkNames(node, ['host', 'port', 'url']);
  const [port, url] = [child(node, 'port'), child(node, 'url')];
  if (url && !port) error(url, 'bad-setting', '"url" needs a "port" to lead to. Add one.');
  return { host: textOf(child(node, 'host')), port: port && portOf(port), url: urlOf(url) };
}

function portOf(node: YamlNode): number | undefined {
  const port = Number(textOf(node));
  if (Number.isInteger(port) && port >= 1 && port <= 65_535) return port;
  return error(node, 'bad-setting', '"port" must be a number from 1 to 65535.');
}

function urlOf(node: YamlNode | undefined): string | undefined {
  const text = textOf(node);
  if (!node || text === undefined) return undefined;
  if (/^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text)) return new URL(text).href;
  return error(node, 'bad-setting', '"url" must start with http:// or https://, and hold no login and no query.');
}

function checkNames(node: YamlNode | undefined, known: string[]): void {
  for (const [name, value] of entriesOf(node)) {
    if (known.includes(name)) continue;
    error(keyOf(value), 'unknown-setting', `There is no setting "${name}".${suggestion(name, known)}`);
  }
}
