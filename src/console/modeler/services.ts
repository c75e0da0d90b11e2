/** The services of the modeler that our modules use. */
import type BpmnFactory from 'bpmn-js/lib/features/modeling/BpmnFactory.js';
import type ElementFactory from 'bpmn-js/lib/features/modeling/ElementFactory.js';
import type Modeling from 'bpmn-js/lib/features/modeling/Modeling.js';
import type CommandStack from 'diagram-js/lib/command/CommandStack.js';
import type Canvas from 'diagram-js/lib/core/Canvas.js';
import type EventBus from 'diagram-js/lib/core/EventBus.js';
import type AutoPlace from 'diagram-js/lib/features/auto-place/AutoPlace.js';
import type Create from 'diagram-js/lib/features/create/Create.js';
import type Palette from 'diagram-js/lib/features/palette/Palette.js';
import type Selection from 'diagram-js/lib/features/selection/Selection.js';
import type { Findings } from './findings.js';
import type { Operations } from './operations.js';

interface ByName {
  autoPlace: AutoPlace;
  bpmnFactory: BpmnFactory;
  canvas: Canvas;
  commandStack: CommandStack;
  create: Create;
  directEditing: { cancel(): void };
  elementFactory: ElementFactory;
  eventBus: EventBus;
  findings: Findings;
  modeling: Modeling;
  operations: Operations;
  palette: Palette;
  selection: Selection;
}

export interface Injector {
  get<Name extends keyof ByName>(name: Name): ByName[Name];
}
