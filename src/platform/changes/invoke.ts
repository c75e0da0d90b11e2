import { Selectors } from '../../model/selectors.js';
import { refusal } from '../../tosca/diagnostics.js';
import { givenNames, typedInputs } from '../inputs.js';
import { catalogOf } from '../plans.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest } from './intent.js';

export interface InvokeRequest extends ChangeRequest {
  application: string;
  /** A node or a relationship. `forum[1]` selects one instance. */
  node: string;
  /** `operation`, `Interface/operation` or `Interface.operation`. */
  operation: string;
}

/** Plans one operation, as a plan of one task. */
export function invoke(platform: Platform, request: InvokeRequest): Promise<Change> {
  return changeOf(platform, request.application, request, (current, _application, diagnostics) => {
    const catalog = catalogOf(current);
    const selected = catalog.template(request.node) ? undefined : /^(.+)\[([^[\]]+)\]$/.exec(request.node);
    const [, target = request.node, instance] = selected ?? [];
    const [, interfaceName, name = request.operation] = /^(.+)[/.]([^/.]+)$/.exec(request.operation) ?? [];
    const whole = catalog.resolve({ target, operation: request.operation });
    const found = 'problem' in whole ? catalog.resolve({ target, interface: interfaceName, operation: name }) : whole;
    if ('problem' in found) throw refusal('unknown-operation', found.problem);
    const { operation, template } = found;
    if (new Selectors(current).select(target, instance).length === 0) {
      throw refusal(
        'unknown-instance',
        `"${request.application}" has no instance ${request.node}. See: topoplan status ${request.application}`,
      );
    }
    const isBuiltIn = operation.role === 'check' || ('kind' in template && template.kind === 'machine');
    if (operation.implementations.length === 0 && !isBuiltIn) {
      diagnostics.warning(
        'no-implementation',
        `${target}.${operation.name} has no implementation, so it does nothing.`,
      );
    }

    const ref = { target, instance, interface: operation.interface, operation: operation.name };
    const label = `${operation.name} ${request.node}`;
    return {
      kind: 'invoke',
      title: `invoke ${request.node} ${operation.name}`,
      current,
      target: current,
      steps: { name: label, steps: [{ id: label, ref, label, row: target, after: [] }] },
      overrides: typedInputs(request, operation.inputs, diagnostics),
      // A script may read variables that its operation does not declare.
      consumed: operation.inputs.length > 0 ? operation.inputs.map((input) => input.name) : givenNames(request),
    };
  });
}
