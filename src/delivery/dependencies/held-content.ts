// What a Distribution's status says that each cluster holds.
import type { Copy } from '../../api/delivery.ts';
import type { Distribution } from '../../api/distribution.ts';
import { digest } from '../../common/digest.ts';
import { isListed, memoize } from '../../common/memoize.ts';
import type { Member } from '../../members/cluster/member.ts';
import { contentOf, type Deliverable } from '../content/content.ts';
import { digestOfRevision } from '../rollouts/revisions.ts';
import { groupsByCluster } from '../sync/copies.ts';
import { recordedSenderOf } from '../sync/rights.ts';
import { targetsOf } from '../sync/targets.ts';

export const specifiedContentOf = memoize((object: Deliverable) => digest(contentOf(object)));

/** The cluster's record, if the whole of this content has been applied there. */
export function copyWithContent(
  { status }: Deliverable,
  { name, incarnation }: Member,
  content: string | undefined,
): Copy | undefined {
  const copy = groupsByCluster(status?.copies).get(name);
  if (!copy?.applied || copy.awaitsApproval || copy.incarnation !== incarnation) return undefined;
  const held = digestOfRevision(status?.rollout, copy.revision) ?? copy.content;
  return held !== undefined && held === content ? copy : undefined;
}

export const mayHoldCopies = ({ status }: Deliverable, cluster: string): boolean =>
  status?.inventory !== undefined && isListed(status.inventory.clusters, cluster);

/** The targets as the watcher knows them. A Distribution that is being deleted has none. */
export function recordedTargetsOf(
  { metadata, spec, status }: Distribution,
  fleet: readonly Member[],
): Set<string> {
  const sender = recordedSenderOf(metadata.namespace, status);
  return new Set(metadata.deletionTimestamp ? [] : targetsOf(spec.targets, sender, fleet));
}
