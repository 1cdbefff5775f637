import type { ClusterSelector } from '../../api/selector.ts';
import { isListed } from '../../common/memoize.ts';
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
  (!selector?.names || isListed(selector.names, name)) &&
  (!selector?.regions || isListed(selector.regions, region)) &&
  matchesLabels(selector ?? {}, labels);
