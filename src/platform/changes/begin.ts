import { admit } from '../../model/transitions.js';
import { requireCsar, saveCsar } from '../../store/csars.js';
import { type IdempotencyKey, saveKey } from '../../store/idempotency-keys.js';
import { type FullRelease, saveRelease } from '../../store/releases.js';
import { newId, now } from '../../store/store.js';
import type { Platform } from '../platform.js';
import { type Custody, recordOf } from '../runs/custody.js';
import { drive, type RunHandle, type RunOptions } from '../runs/drive.js';
import { isChange, type Run, type RunSpec } from '../runs/run.js';
import { Session } from '../runs/session.js';
import type { Draft } from './draft.js';
import type { Intent } from './intent.js';

export interface StartOptions extends RunOptions {
  /** Only puts the run on record, for a server to take up later. Its `result` is the run as it was stored. */
  queue?: boolean;
  /** Stored in the same commit as the run. Starting fails if it is taken. */
  idempotencyKey?: IdempotencyKey;
}

/** Stores a run with all that it needs in one commit, and starts it. */
export async function begin(
  platform: Platform,
  custody: Custody,
  { intent, part, bound }: Draft,
  options: StartOptions,
): Promise<RunHandle> {
  const { application, working, writer } = custody;
  const { kind, title, current, target, csar, policy = 'halt', overrides } = intent;
  const isFirst = application.runs === 0;
  const release = target.releases.get(target.release) as FullRelease;
  const isNewRelease = csar !== undefined && (isFirst || !working.releases.has(release.id));
  if (isNewRelease) await adoptFiles(platform, release, csar);

  const run: Run = {
    id: newId(),
    application: application.id,
    number: ++application.runs,
    kind,
    title,
    status: 'running',
    startedBy: platform.user,
    startedAt: now(),
    failures: [],
    waits: [],
    outputs: {},
  };
  application.revision++;
  if (kind !== 'check') application.lastRun = run.id;
  if (isChange(kind)) application.lastChange = run.id;
  for (const { id, lost } of current.nodes.values()) if (lost) working.nodes.get(id)!.lost = true;
  admit(working, target);

  const spec: RunSpec = {
    main: '',
    parts: { '': part },
    policy,
    overrides: overrides ? { '*': overrides } : {},
    corrected: {},
  };
  const models = new Map([['', { before: current, target }]]);
  const state = { run, spec, models, invocations: [], history: { journal: [], events: 0 } };
  const session = await Session.open(platform, custody, state, options.onEvent);
  // The writer commits by itself, so nothing is awaited from here until the run is with it too.
  if (isFirst) writer.create(application, recordOf(custody));
  else writer.saveApplication(recordOf(custody));
  if (isNewRelease) {
    writer.defer((store) => requireCsar(store, release.csarId).then(() => saveRelease(store, application.id, release)));
  }
  const { idempotencyKey } = options;
  if (idempotencyKey) writer.defer((store) => saveKey(store, idempotencyKey, run.id));
  session.saveShape();
  if (!options.queue) return drive(session, { signal: options.signal, bound });
  writer.saveRun(run);
  await writer.close();
  return { id: run.id, result: Promise.resolve(run) };
}

/** From here on the release reads its files from the store, whatever becomes of the user's folder. */
export async function adoptFiles(
  { store }: Platform,
  release: FullRelease,
  csar: NonNullable<Intent['csar']>,
): Promise<void> {
  if (csar.stored || release.csarId !== csar.id) return;
  release.files = await saveCsar(store, csar);
}
