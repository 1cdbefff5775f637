import type { RolloutStatus } from '../../api/rollout.ts';
import type { RolloutControls } from '../../runtime/stages/controls.ts';
import { currentDigestOf } from './revisions.ts';

/** A skip is for one revision, known by its digest since numbers can start again. `what` is a cluster's name, or from `soakOf`. */
export const skipOf = (rollout: RolloutStatus, what: string): string =>
  `${currentDigestOf(rollout)}/${what}`;

export const skipsFor = (rollout: RolloutStatus, { skips }: RolloutControls): string[] =>
  skips.flatMap((skip) =>
    skip.startsWith(skipOf(rollout, '')) ? [skip.slice(skip.indexOf('/') + 1)] : [],
  );
