import type Modeler from 'bpmn-js/lib/Modeler.js';
import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../tosca/diagnostics.js';
import type { Topology } from '../api/types.js';
import { fit, READABLE, reveal, withDiagram } from '../diagram/canvas.js';
import { writeDraft } from '../plans/drafts.js';
import { createModeler, planOf } from './create-modeler.js';

/** The room that bpmn-js's own tools take. */
export const TOOLS_WIDTH = 120;

export interface Drawing {
  places: Record<'container' | 'operationsPalette' | 'propertiesPanel', RefObject<HTMLDivElement>>;
  /** Absent until the plan is open. */
  modeler?: Modeler;
  /** The plan as it is now. */
  xml?: string;
  error?: unknown;
}

/** Opens a plan, or with no `source` a blank one. Every change is kept at once, as the draft at `draftAt`. */
export function useDrawing(source: string | undefined, topology: Topology, draftAt: string): Drawing {
  const places = { container: useRef(null), operationsPalette: useRef(null), propertiesPanel: useRef(null) };
  const [state, setState] = useState<Omit<Drawing, 'places'>>({});
  useEffect(() => {
    const { container, operationsPalette, propertiesPanel } = places;
    const modeler = createModeler(
      {
        container: container.current!,
        operationsPalette: operationsPalette.current!,
        propertiesPanel: propertiesPanel.current!,
      },
      topology,
    );
    async function keep(): Promise<void> {
      const xml = await planOf(modeler);
      writeDraft(draftAt, xml);
      setState({ modeler, xml });
    }
    async function open(): Promise<void> {
      await (source === undefined ? modeler.createDiagram() : modeler.importXML(await withDiagram(source)));
      fit(modeler, { smallest: READABLE, left: TOOLS_WIDTH });
      if (source === undefined) reveal(modeler, modeler.getDefinitions().rootElements[0].flowElements[0].id);
      modeler.on('commandStack.changed', () => void keep());
      setState({ modeler, xml: await planOf(modeler) });
    }
    open().catch((cause: unknown) => setState({ error: new Error(`This file cannot be opened: ${messageOf(cause)}`) }));
    return () => modeler.destroy();
  }, []);
  return { places, ...state };
}
