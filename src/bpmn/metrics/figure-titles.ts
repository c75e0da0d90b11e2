import type { Figures } from './measure.js';

/** The figures in the order in which tables and charts show them. */
export const FIGURES = [
  { name: 'elements', title: 'XML elements', heading: 'ELEMENTS' },
  { name: 'elementsWithDiagram', title: 'With the diagram', heading: 'WITH DIAGRAM' },
  { name: 'attributes', title: 'Attributes', heading: 'ATTRIBUTES' },
  { name: 'bytes', title: 'Bytes', heading: 'BYTES' },
  { name: 'operations', title: 'Operations', heading: 'OPERATIONS' },
  { name: 'elementsPerOperation', title: 'Elements per operation', heading: 'PER OPERATION' },
  { name: 'depth', title: 'Depth', heading: 'DEPTH' },
  { name: 'controlFlowComplexity', title: 'Control-flow complexity', heading: 'CFC' },
] as const satisfies { name: keyof Figures; title: string; heading: string }[];
