import { type Command, Option } from 'commander';
import type { Strategy } from '../../planning/changes.js';
import type { Planning } from '../run-change.js';
import {
  assignment,
  type ChangeOptions,
  changing,
  guarded,
  type Placement,
  placing,
  reversible,
  wholeNumber,
} from '../options.js';

type Placed = ChangeOptions & { location?: Placement };

async function change(options: ChangeOptions, planning: Planning): Promise<void> {
  await (await import('../run-change.js')).runChange(options, planning);
}

export function addChangeCommands(program: Command): void {
  const command = (usage: string, description: string): Command => program.command(usage).description(description);

  reversible(
    changing(
      placing(
        command('deploy <csar>', 'create an application from a CSAR').option(
          '-n, --name <app>',
          "its name (default: the CSAR's)",
        ),
      ),
    ),
  )
    .option(
      '--split <label>',
      'deploy only the nodes with this target label; may be repeated',
      (label, earlier?: string[]) => [...(earlier ?? []), label],
    )
    .action((csar: string, options: Placed & { name?: string; split?: string[] }) =>
      change(options, (backend, request) =>
        backend.plan({
          ...request,
          kind: 'deploy',
          ...options.location,
          csar,
          name: options.name,
          splits: options.split,
        }),
      ),
    );

  changing(command('undeploy <app>', 'stop and delete an application'))
    .option('--force', 'forget what cannot be removed')
    .action((application: string, options: ChangeOptions & { force?: boolean }) =>
      change(options, (backend, request) =>
        backend.plan({ ...request, kind: 'undeploy', application, force: options.force }),
      ),
    );

  reversible(
    guarded(changing(placing(command('update <app> [csar]', 'change to another CSAR or other inputs')))),
  ).action((application: string, csar: string | undefined, options: Placed) =>
    change(options, (backend, request) =>
      backend.plan({ ...request, kind: 'update', ...options.location, application, csar }),
    ),
  );

  reversible(guarded(changing(command('scale <app> <node>', 'set the number of instances of a node'))))
    .argument('<count>', undefined, wholeNumber)
    .action((application: string, node: string, count: number, options: ChangeOptions) =>
      change(options, (backend, request) => backend.plan({ ...request, kind: 'scale', application, node, count })),
    );

  reversible(guarded(changing(command('heal <app>', 'check every node, and repair those that fail')))).action(
    (application: string, options: ChangeOptions) =>
      change(options, async (backend, request) => {
        const runsNothing = options.dryRun || options.savePlan !== undefined || options.plan !== undefined;
        if (!runsNothing) await (await (await backend.plan({ kind: 'check', application })).start()).result;
        return backend.plan({ ...request, kind: 'heal', application });
      }),
  );

  reversible(guarded(changing(command('migrate <app>', 'move nodes to other locations'))))
    .argument('<node=location...>', undefined, assignment)
    .addOption(
      new Option('--strategy <order>', 'which copy goes first')
        .choices(['start-first', 'stop-first'])
        .default('start-first'),
    )
    .action(
      (application: string, placements: Record<string, string>, options: ChangeOptions & { strategy: Strategy }) =>
        change(options, (backend, request) =>
          backend.plan({ ...request, kind: 'migrate', application, placements, strategy: options.strategy }),
        ),
    );

  reversible(
    guarded(
      changing(placing(command('run <app> <plan>', 'run a plan or a split of the CSAR by name, or a .bpmn file'))),
    ),
  ).action((application: string, plan: string, options: Placed) => {
    const which = /[/\\]|\.(bpmn2?|xml)$/i.test(plan) ? { plan: options.plan ?? plan } : { name: plan };
    return change(options, (backend, request) =>
      backend.plan({ ...request, kind: 'run', ...options.location, ...which, application }),
    );
  });

  changing(command('invoke <app> <node> <operation>', 'call one operation; node[1] selects an instance')).action(
    (application: string, node: string, operation: string, options: ChangeOptions) =>
      change(options, (backend, request) => backend.plan({ ...request, kind: 'invoke', application, node, operation })),
  );
}

export function addRollbackCommand(program: Command): void {
  guarded(changing(program.command('rollback <app>').description('go back to how it was before the last run'))).action(
    (application: string, options: ChangeOptions) =>
      change(options, (backend, request) => backend.plan({ ...request, kind: 'rollback', application })),
  );
}
