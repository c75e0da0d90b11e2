import type EventBus from 'diagram-js/lib/core/EventBus.js';
import type { ModdleWarning } from '../../bpmn/moddle.js';

/**
 * A loop's `loopDataInputRef` may name a variable. The parser drops a reference to no element, so a stand-in with
 * that id takes its place, which is written back as it was read.
 */
function keepCollections(eventBus: EventBus): void {
  eventBus.on('import.parse.complete', ({ warnings = [] }: { warnings?: ModdleWarning[] }) => {
    for (const { element, property, value } of warnings) {
      if (element && property === 'bpmn:loopDataInputRef') element.loopDataInputRef = { id: value };
    }
  });
}
keepCollections.$inject = ['eventBus'];

export const loopCollectionsModule = { __init__: [keepCollections] };
