import type NavigatedViewer from 'bpmn-js/lib/NavigatedViewer.js';
import type { Element } from 'bpmn-js/lib/model/Types.js';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { messageOf } from '../../tosca/diagnostics.js';
import { Empty, Spinner } from '../ui/feedback.js';
import { useLoad } from '../ui/hooks.js';
import { fit, reveal, withDiagram } from './canvas.js';
import type { RunOverlay } from './run-overlay.js';
import { ZoomButtons } from './zoom-buttons.js';

interface Props {
  xml: string;
  /** By element id. */
  states?: ReadonlyMap<string, string>;
  selected?: string;
  onSelect?: (id: string | undefined) => void;
  onShown?: (viewer: NavigatedViewer) => void;
}

/** A plan to look at. */
export function Diagram({ xml, states, selected, onSelect, onShown }: Props): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const created = useRef<NavigatedViewer>();
  const listener = useRef(onSelect);
  listener.current = onSelect;

  const loaded = useLoad(async () => {
    const [{ createViewer }, drawn] = await Promise.all([import('./viewer.js'), withDiagram(xml)]);
    created.current?.destroy();
    const viewer = (created.current = createViewer(container.current!));
    viewer.on('element.click', ({ element }: { element: Element }) => {
      listener.current?.(element.parent && !element.waypoints ? element.businessObject.id : undefined);
    });
    // Labels are too small to read when a large plan is shown whole.
    viewer.on('element.hover', ({ element }: { element: Element }) => {
      container.current!.title = (element.parent && element.businessObject.name) ?? '';
    });
    await viewer.importXML(drawn);
    fit(viewer, { smallest: 0.25 });
    return viewer;
  }, [xml]);
  const viewer = loaded.pending ? undefined : loaded.data;

  useEffect(() => () => created.current?.destroy(), []);
  useEffect(() => viewer && onShown?.(viewer), [viewer]);
  useEffect(() => states && viewer?.get<RunOverlay>('runOverlay').show(states), [viewer, states]);
  useEffect(() => viewer && reveal(viewer, selected), [viewer, selected]);

  return (
    <div class="diagram">
      <div class="canvas" ref={container} />
      {loaded.pending && <Spinner label="Drawing the plan" />}
      {!loaded.pending && !viewer && (
        <Empty title="This plan cannot be drawn">
          <p>It runs all the same. The reason: {messageOf(loaded.error)}.</p>
        </Empty>
      )}
      {viewer && <ZoomButtons services={viewer} />}
    </div>
  );
}
