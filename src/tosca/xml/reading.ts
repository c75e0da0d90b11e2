import type { Diagnostics } from '../diagnostics.js';
import type { CsarFiles } from '../files.js';
import type { Parameter } from '../topology.js';
import type { Definitions } from './definitions.js';
import type { Types } from './types.js';

/** What the parts of the XML reader share while one service template is read. */
export interface Reading {
  files: CsarFiles;
  definitions: Definitions;
  types: Types;
  diagnostics: Diagnostics;
  /** XML declares no inputs: each `get_input:` that is met adds one. */
  inputs: Map<string, Parameter>;
}
