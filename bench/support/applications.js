import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { write } from './measure.js';

export const UP = ['create', 'configure', 'start'];

/** Every operation of every contender does this, so a run that skipped work cannot pass for a fast one. */
export class Trace {
  constructor(folder) {
    this.path = write(join(folder, 'trace'), '');
  }

  lines(suffix = '') {
    return readFileSync(this.path + suffix, 'utf8')
      .split('\n')
      .filter(Boolean);
  }

  async expecting(count, run) {
    writeFileSync(this.path, '');
    const result = await run();
    const done = new Set(this.lines()).size;
    if (done !== count) throw new Error(`${done} operations ran, not ${count}`);
    return result;
  }
}

/** Writes a CSAR. Each part is `{ name, host, needs, revision, pause }`; its operations append a line to the trace. */
export function writeCsar(folder, trace, parts, { operations = UP, script = '', more = {}, instances = 1 } = {}) {
  write(join(folder, 'step.sh'), `#!/bin/sh\n${script}\necho "$TOPOPLAN_INSTANCE.$TOPOPLAN_OPERATION" >> "$TRACE"\n`);
  const scalable = { properties: { min_instances: 1, max_instances: 100_000, default_instances: instances } };
  const nodes = parts.flatMap(({ name, host, needs = [], revision = 1, pause = 0 }) => [
    [host, { type: 'tosca.nodes.Compute', capabilities: { scalable } }],
    [
      name,
      {
        type: 'Part',
        properties: { revision, pause },
        requirements: [{ host }, ...needs.map((dependency) => ({ dependency }))],
        ...more,
      },
    ],
  ]);
  const inputs = { TRACE: trace.path, PAUSE: { get_property: ['SELF', 'pause'] } };
  write(join(folder, 'service.yaml'), {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    node_types: {
      Part: {
        derived_from: 'tosca.nodes.SoftwareComponent',
        properties: { revision: { type: 'integer' }, pause: { type: 'float' } },
        interfaces: {
          Standard: { inputs, operations: Object.fromEntries(operations.map((name) => [name, 'step.sh'])) },
        },
      },
    },
    topology_template: { node_templates: Object.fromEntries(nodes) },
  });
  return folder;
}

export const count = (length) => Array.from({ length }, (_, index) => index);

/** On each host, a chain of parts. */
export function chains(hosts, length) {
  return count(hosts).flatMap((host) =>
    count(length).map((part) => ({
      name: `h${host}p${part}`,
      host: `h${host}`,
      needs: part > 0 ? [`h${host}p${part - 1}`] : [],
    })),
  );
}

/** A repeatable random graph: each part on a host of its own, needing up to `fanIn` of the 50 before it. */
export function graph(size, fanIn) {
  let state = size;
  const random = (below) => (state = (state * 48_271) % 2_147_483_647) % below;
  return count(size).map((index) => ({
    name: `n${index}`,
    host: `vm${index}`,
    needs: [
      ...new Set(count(Math.min(index, random(fanIn + 1))).map(() => `n${index - 1 - random(Math.min(index, 50))}`)),
    ],
    pause: [0.3, 0.5, 1.2][random(3)],
  }));
}
