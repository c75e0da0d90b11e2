import type { Catalog } from '../catalog.js';
import type { PlanFile } from '../read.js';

export interface BindingContext {
  file: PlanFile;
  catalog: Catalog;
}
