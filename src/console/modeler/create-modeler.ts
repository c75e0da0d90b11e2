import Modeler from 'bpmn-js/lib/Modeler.js';
import { toscaDescriptor } from '../../bpmn/moddle.js';
import type { Topology } from '../api/types.js';
import { THEMED } from '../diagram/canvas.js';
import { findingsModule } from './findings.js';
import { loopCollectionsModule } from './loop-collections.js';
import { operationsModule } from './operations.js';
import { paletteModule } from './palette/index.js';
import { propertiesModule } from './properties/index.js';
import { swapStepsModule } from './swap-steps.js';

const BPMN = 'http://www.omg.org/spec/BPMN/20100524/MODEL';

interface Places {
  container: HTMLElement;
  operationsPalette: HTMLElement;
  propertiesPanel: HTMLElement;
}

export function createModeler(places: Places, topology: Topology): Modeler {
  return new Modeler({
    ...places,
    ...THEMED,
    topology,
    moddleExtensions: { tosca: toscaDescriptor },
    additionalModules: [
      operationsModule,
      findingsModule,
      loopCollectionsModule,
      swapStepsModule,
      paletteModule,
      propertiesModule,
    ],
  });
}

/** Without `incoming` and `outgoing`, which only repeat the flows. So it counts like a generated plan. */
export async function planOf(modeler: Modeler): Promise<string> {
  const { xml } = await modeler.saveXML({ format: true });
  const plan = new DOMParser().parseFromString(xml!, 'application/xml');
  for (const repeat of ['incoming', 'outgoing'].flatMap((tag) => [...plan.getElementsByTagNameNS(BPMN, tag)])) {
    const parent = repeat.parentElement!;
    if (repeat.previousSibling instanceof Text) repeat.previousSibling.remove();
    repeat.remove();
    if (parent.childElementCount === 0) parent.replaceChildren();
  }
  return new XMLSerializer().serializeToString(plan);
}
