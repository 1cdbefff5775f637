// A skip is `<digest>/<cluster or soak>`. It names its revision by digest, because revision numbers can start again.
import type { RolloutStatus } from '../../api/rollout.ts';
import type { RolloutControls } from '../../runtime/stages/controls.ts';
import { currentDigestOf } from './revisions.ts';

const prefixOf = (rollout: RolloutStatus): string => `${currentDigestOf(rollout)}/`;

/** `target` is a cluster's name, or comes from `soakOf`. */
export const skipOf = (rollout: RolloutStatus, target: string): string =>
  prefixOf(rollout) + target;

/** The clusters and soaks that are skipped for the current revision. */
export function skipsFor(rollout: RolloutStatus, { skips }: RolloutControls): string[] {
  const prefix = prefixOf(rollout);
  return skips.filter((skip) => skip.startsWith(prefix)).map((skip) => skip.slice(prefix.length));
}
