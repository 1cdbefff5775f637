import type { ClusterSelector } from '../../api/selector.ts';
import { matchesLabels } from '../../kube/selectors.ts';

export interface Selectable {
  name: string;
  region?: string;
  labels?: Record<string, string>;
}

/** An absent selector selects every cluster. */
export const selects = (
  selector: ClusterSelector | undefined,
  { name, region = '', labels }: Selectable,
): boolean =>
  (selector?.names?.includes(name) ?? true) &&
  (selector?.regions?.includes(region) ?? true) &&
  matchesLabels(selector ?? {}, labels);
