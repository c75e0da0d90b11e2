import type Modeling from 'bpmn-js/lib/features/modeling/Modeling.js';
import type { Connection, Shape } from 'bpmn-js/lib/model/Types.js';
import { is } from 'bpmn-js/lib/util/ModelUtil.js';
import type CommandStack from 'diagram-js/lib/command/CommandStack.js';

export const SWAP_STEPS = 'steps.swap';

function flows(shape: Shape, side: 'incoming' | 'outgoing'): Connection[] {
  return (shape[side] as Connection[]).filter((one) => is(one, 'bpmn:SequenceFlow'));
}

/** The flow on that side, if it alone joins the task to another one, so that the two can change places. */
export function swappableFlow(shape: Shape, side: 'incoming' | 'outgoing'): Connection | undefined {
  const [flow] = flows(shape, side);
  if (!flow) return undefined;
  const [first, second] = [flow.source as Shape, flow.target as Shape];
  const areTasks = [first, second].every((one) => is(one, 'bpmn:Task') || is(one, 'bpmn:CallActivity'));
  const isAlone = flows(first, 'outgoing').length === 1 && flows(second, 'incoming').length === 1;
  return areTasks && isAlone && first !== second && !flow.businessObject.conditionExpression ? flow : undefined;
}

/** Lets the tasks at the two ends of a flow change places, as one step to undo. */
class SwapStepsHandler {
  static $inject = ['modeling'];

  readonly #modeling: Modeling;

  constructor(modeling: Modeling) {
    this.#modeling = modeling;
  }

  preExecute({ flow }: { flow: Connection }): void {
    const modeling = this.#modeling;
    const [first, second] = [flow.source as Shape, flow.target as Shape];
    const routed = (connections: Connection[]) => connections.map((one) => ({ one, route: [...one.waypoints] }));
    const [into, out] = [routed(flows(first, 'incoming')), routed(flows(second, 'outgoing'))];
    const down = second.y + second.height / 2 - first.y - first.height / 2;
    // The pair keeps its outer edges, so the flows around it keep their routes.
    const [forward, back] = [second.x + second.width - first.width - first.x, first.x - second.x];
    modeling.moveElements([first], { x: forward, y: down }, undefined, { autoResize: false } as never);
    modeling.moveElements([second], { x: back, y: -down }, undefined, { autoResize: false } as never);

    for (const { one, route } of into) modeling.reconnect(one, one.source as Shape, second, route);
    for (const { one, route } of out) modeling.reconnect(one, first, one.target as Shape, route);
    const middle = ({ x, y, width, height }: Shape) => ({ x: x + width / 2, y: y + height / 2 });
    modeling.reconnect(flow, second, first, [middle(second), middle(first)]);
    modeling.layoutConnection(flow);
  }
}

function register(commandStack: CommandStack): void {
  commandStack.registerHandler(SWAP_STEPS, SwapStepsHandler as never);
}
register.$inject = ['commandStack'];

export const swapStepsModule = { __init__: [register] };
