import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { refusal } from './diagnostics.js';

const SERVICE = `tosca_definitions_version: tosca_simple_yaml_1_3

description: A page on one server. Put your own components in its place.

node_types:
  Page:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      greeting: { type: string }
    attributes:
      file: { type: string }
    interfaces:
      Standard:
        # Scripts get inputs as environment variables.
        inputs:
          GREETING: { get_property: [SELF, greeting] }
        operations:
          create: scripts/create.sh
          configure: scripts/configure.sh
          delete: scripts/delete.sh

topology_template:
  inputs:
    greeting:
      type: string
      default: Hello

  node_templates:
    # A location supplies this machine.
    server:
      type: tosca.nodes.Compute
    page:
      type: Page
      properties:
        greeting: { get_input: greeting }
      requirements:
        - host: server

  outputs:
    file:
      value: { get_attribute: [page, file] }
`;

const script = (...lines: string[]): string => ['#!/bin/sh', 'set -eu', ...lines, ''].join('\n');

const FILES = {
  'service.yaml': SERVICE,
  'scripts/create.sh': script('mkdir -p "$HOME/topoplan-page"'),
  'scripts/configure.sh': script(
    `printf '%s\\n' "$GREETING" > "$HOME/topoplan-page/index.txt"`,
    '# An output sets the attribute of its name.',
    'echo "file=$HOME/topoplan-page/index.txt" >> "$TOPOPLAN_OUTPUTS"',
  ),
  'scripts/delete.sh': script('rm -rf "$HOME/topoplan-page"'),
};

export async function requireFreeFolder(folder: string): Promise<void> {
  const isFree = await readdir(folder).then(
    (names) => names.every((name) => name === '.git'),
    (error: NodeJS.ErrnoException) => error.code === 'ENOENT',
  );
  if (!isFree) throw refusal('output-exists', 'This exists, and is no empty folder. Name a new one.', { file: folder });
}

/** Writes a small working CSAR into a folder that is new or empty, and returns the paths of its files. */
export async function scaffold(folder: string): Promise<string[]> {
  await requireFreeFolder(folder);
  for (const [path, text] of Object.entries(FILES)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text, { flag: 'wx' });
  }
  return Object.keys(FILES).map((path) => join(folder, path));
}
