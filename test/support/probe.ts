import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Cli } from './cli.js';

export const UP = ['create', 'configure', 'start'];
export const DOWN = ['stop', 'delete'];

/** Writes its beginning and end to a trace, and fails or waits while a flag file tells it to. */
const RECORDER = `echo "begin $STEP $TOPOPLAN_INSTANCE \${TOPOPLAN_LOCATION:--}" >> "$TRACE"
while [ -e "$TRACE.hold.$STEP" ]; do sleep 0.05; done
[ "$PAUSE" = 0 ] || sleep "$PAUSE"
echo "end $STEP $TOPOPLAN_INSTANCE \${TOPOPLAN_LOCATION:--}" >> "$TRACE"
[ ! -e "$TRACE.fail.$STEP" ] || { echo "$STEP was asked to fail" >&2; exit 3; }
`;

export interface Part {
  /** Default: a machine of its own, `vm_<name>`. May be another part. */
  host?: string;
  needs?: string[];
  /** Default: the five of the lifecycle. Any other name goes into the interface `Extra`. */
  operations?: string[];
  /** The operations of its relationships to `needs`. */
  links?: string[];
  pause?: number;
  /** Merged into its node template. */
  template?: Record<string, unknown>;
  revision?: number;
}

export interface ProbeOptions {
  /** Shell text that every operation runs after recording itself. */
  script?: string;
  /** Merged into the topology template. */
  topology?: Record<string, unknown>;
}

export function stepsOf(nodes: string[], operations: string[]): string[] {
  return nodes.flatMap((node) => operations.map((operation) => `${node}.${operation}`));
}

/** Applications whose operations record themselves as `node.operation` or `source>target.operation`. */
export function probe(cli: Pick<Cli, 'folder' | 'write'>) {
  const trace = join(cli.folder, 'trace');
  appendFileSync(trace, '');
  const flag =
    (kind: string) =>
    (step: string, on = true) =>
      on ? writeFileSync(`${trace}.${kind}.${step}`, '') : rmSync(`${trace}.${kind}.${step}`, { force: true });

  const events = () =>
    readFileSync(trace, 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => line.split(' '))
      .map(([phase, step, instance, location]) => ({ phase, step, instance, location }));
  const begun = () => events().flatMap(({ phase, step }) => (phase === 'begin' ? [step] : []));

  /** Writes a CSAR folder, and returns its path. Machines scale from 1 to 5. */
  function csar(name: string, parts: Record<string, Part>, { script = '', topology = {} }: ProbeOptions = {}): string {
    const nodes: Record<string, object> = {};
    const extra = new Set<string>();
    for (const [node, part] of Object.entries(parts)) {
      const { host = `vm_${node}`, needs = [], operations = [...UP, ...DOWN], links = [], pause = 0 } = part;
      const implement = (owner: string, names: string[]) => ({
        operations: Object.fromEntries(
          names.map((one) => [
            one,
            { implementation: 'record.sh', inputs: { TRACE: trace, STEP: `${owner}.${one}`, PAUSE: String(pause) } },
          ]),
        ),
      });
      const scalable = { properties: { min_instances: 1, max_instances: 5 } };
      if (!(host in parts)) nodes[host] = { type: 'tosca.nodes.Compute', capabilities: { scalable } };
      const others = operations.filter((one) => ![...UP, ...DOWN].includes(one));
      for (const one of others) extra.add(one);
      const dependencies = needs.map((target) => ({
        dependency: {
          node: target,
          relationship: {
            type: 'tosca.relationships.DependsOn',
            interfaces: { Configure: implement(`${node}>${target}`, links) },
          },
        },
      }));
      nodes[node] = {
        type: 'Part',
        properties: { revision: part.revision ?? 1 },
        requirements: [{ host }, ...dependencies],
        interfaces: {
          Standard: implement(
            node,
            operations.filter((one) => !others.includes(one)),
          ),
          Extra: implement(node, others),
        },
        ...part.template,
      };
    }
    cli.write(`${name}/record.sh`, RECORDER + script);
    cli.write(`${name}/service.yaml`, {
      tosca_definitions_version: 'tosca_simple_yaml_1_3',
      interface_types: {
        Extra: {
          derived_from: 'tosca.interfaces.Root',
          operations: Object.fromEntries([...extra].map((one) => [one, {}])),
        },
      },
      node_types: {
        Part: {
          derived_from: 'tosca.nodes.Root',
          properties: { revision: { type: 'integer' }, password: { type: 'string', required: false } },
          attributes: { count: { type: 'integer' }, note: { type: 'string' } },
          capabilities: { host: 'tosca.capabilities.Compute' },
          requirements: [
            { host: { capability: 'tosca.capabilities.Compute', relationship: 'tosca.relationships.HostedOn' } },
          ],
          interfaces: { Extra: { type: 'Extra' } },
        },
      },
      topology_template: { node_templates: nodes, ...topology },
    });
    return join(cli.folder, name);
  }

  return {
    csar,
    events,
    begun,
    fail: flag('fail'),
    /** Keeps a step from ending. Let it go, or end the test, which removes the flag. */
    hold: flag('hold'),
    clear: () => writeFileSync(trace, ''),
    untilBegun: (step: string) => expect.poll(begun, { timeout: 30_000, interval: 20 }).toContain(step),
    /** Each of these began as often as it is listed, and nothing else did. */
    expectRan: (steps: string[]) => expect(begun().toSorted()).toEqual(steps.toSorted()),
    /** Each had ended before the next first began. */
    expectOrder(...steps: string[]) {
      const all = events().map(({ phase, step }) => `${phase} ${step}`);
      for (const [index, step] of steps.entries()) {
        expect(all).toContain(`end ${step}`);
        if (index > 0)
          expect(all.lastIndexOf(`end ${steps[index - 1]}`), `${steps[index - 1]} before ${step}`).toBeLessThan(
            all.indexOf(`begin ${step}`),
          );
      }
    },
  };
}
