import NavigatedViewer from 'bpmn-js/lib/NavigatedViewer.js';
import OutlineModule from 'bpmn-js/lib/features/outline/index.js';
import { THEMED } from './canvas.js';
import { runOverlayModule } from './run-overlay.js';

export function createViewer(container: HTMLElement): NavigatedViewer {
  return new NavigatedViewer({ container, additionalModules: [OutlineModule, runOverlayModule], ...THEMED });
}
