// The Secrets that hold the revisions of a Distribution or an Application.
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { Revision } from '../../api/rollout.ts';
import { digest } from '../../common/digest.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import type { Deliverable } from '../content/content.ts';

export const revisionKeyOf = (ownerId: string, contentDigest: string): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: `revision-${digest(ownerId)}-${contentDigest}`,
});

/** The revisions that some cluster holds or may be given. */
export function revisionsInUse({ status }: Deliverable): Revision[] {
  const { rollout, copies = [] } = status ?? {};
  const inUse = new Set([
    rollout?.revision,
    rollout?.stableRevision,
    ...copies.map(({ revision }) => revision),
  ]);
  return rollout?.history.filter(({ revision }) => inUse.has(revision)) ?? [];
}
