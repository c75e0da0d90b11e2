import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import * as topoplan from '../../src/index.js';
import type { DeployRequest, ResumeRequest, RunOptions } from '../../src/index.js';
import { definitions, element, process as processOf } from '../engine/drawing.js';
import { type Started, scratchCli } from '../support/cli.js';
import { probe } from '../support/probe.js';

export const application = 'app';

/** A task that calls `node.operation`. */
export const step = (id: string, name: string, ...content: string[]) => element('task', id, { name }, ...content);

export const plan = (...content: string[]) => definitions(processOf('main', ...content));

export async function kill(child: Started) {
  child.kill('SIGKILL');
  await child.finished;
}

export const refused = (code: string) => ({ diagnostics: [expect.objectContaining({ code })] });

/** The folders of invocations that lie anywhere under `root`. */
export const jobFolders = (root: string) =>
  (readdirSync(root, { recursive: true }) as string[]).filter((path) => /\.topoplan\/jobs\/[\da-f]+-\d+$/.test(path));

/** One application, reached both through the library and through the command line. */
export async function rig() {
  const cli = scratchCli();
  const trace = probe(cli);
  const platform = await topoplan.openPlatform({ home: cli.home });
  onTestFinished(() => platform.close());
  const carryOut = async (change: Promise<topoplan.Change>, options?: RunOptions) =>
    (await (await change).start(options)).result;
  const status = () => topoplan.status(platform, application);

  return {
    cli,
    trace,
    platform,
    status,
    carryOut,
    states: async () => Object.fromEntries((await status()).nodes.map(({ label, state }) => [label, state])),
    deploy: (csar: string, request: Partial<DeployRequest> = {}, options?: RunOptions) =>
      carryOut(topoplan.deploy(platform, { csar, name: application, location: 'local', ...request }), options),
    undeploy: (force = false) => carryOut(topoplan.undeploy(platform, { application, force })),
    rollback: (discardData?: string[]) => carryOut(topoplan.rollback(platform, { application, discardData })),
    resume: async (request: Partial<ResumeRequest> = {}) =>
      (await topoplan.resume(platform, { application, ...request })).result,
    invocations: async () => (await topoplan.invocations(platform, { application })).invocations,
    /** The command line's own deploy, in a process of its own. */
    startDeploy: (csar: string, ...more: string[]) =>
      cli.start('deploy', csar, '--name', application, '--location', 'local', ...more),
    /** Kills the process once the step has begun, and then lets the step end. */
    killDuring: async (name: string, start: () => Started) => {
      trace.hold(name);
      const child = start();
      await trace.untilBegun(name);
      await kill(child);
      trace.hold(name, false);
    },
    hostFolders: () => readdirSync(join(cli.home, 'hosts')).map((name) => join(cli.home, 'hosts', name)),
  };
}
