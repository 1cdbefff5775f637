// Which of a Distribution's stored pins its clusters hold, or may be given.
import type { Distribution } from '../../api/distribution.ts';
import type { PinnedRevision } from '../../api/source.ts';
import { digest } from '../../common/digest.ts';
import { rolloutInForceOf } from '../rollouts/gates.ts';
import { contentsIn, ProtectedContent } from '../rollouts/protection.ts';
import { digestOfRevision } from '../rollouts/revisions.ts';
import { pinnedRevisionsOf } from '../sources/pins/fetch-rendering.ts';
import { groupsByCluster } from '../sync/copies.ts';

/** The digest by which revisions and approvals name a pin. */
export const contentDigestOfPin = (pin: string): string => digest({ pin });

/** The digest of the content that a cluster holds. Undefined if it has not taken all of it. */
export function heldContentOf(distribution: Distribution, cluster: string): string | undefined {
  const { copies, rollout } = distribution.status ?? {};
  const copy = groupsByCluster(copies).get(cluster);
  if (!copy?.applied) return undefined;
  if (copy.awaitsApproval) return new ProtectedContent(distribution).allowedOn(cluster);
  return digestOfRevision(rollout, copy.revision) ?? copy.content;
}

/** The digest of the last good revision, which a cluster gets until a rollout reaches it. */
function stableContentOf(distribution: Distribution): string | undefined {
  const rollout = rolloutInForceOf(distribution) && distribution.status?.rollout;
  return digestOfRevision(rollout, rollout?.stableRevision);
}

/** Whether the cluster has other content before this pin. Until a rollout reaches it, even a new cluster gets the last good revision. */
export const followsOtherContent = (
  distribution: Distribution,
  pin: string,
  cluster: string,
): boolean =>
  [heldContentOf(distribution, cluster), stableContentOf(distribution)].some(
    (content) => content !== undefined && content !== contentDigestOfPin(pin),
  );

export const stablePinOf = (distribution: Distribution): string | undefined =>
  pinnedRevisionsOf(distribution).find(
    ({ pin }) => contentDigestOfPin(pin) === stableContentOf(distribution),
  )?.pin;

/** The current pin, and those to which the rest of status refers. */
export function pinnedRevisionsInUse(distribution: Distribution): PinnedRevision[] {
  const { source, rollout, protection, copies = [] } = distribution.status ?? {};
  const contents = new Set([
    ...(rollout?.history ?? []).map((revision) => revision.digest),
    ...contentsIn(protection),
    ...copies.map(({ content }) => content),
  ]);
  return pinnedRevisionsOf(distribution).filter(
    ({ pin }) => pin === source?.pin || contents.has(contentDigestOfPin(pin)),
  );
}
