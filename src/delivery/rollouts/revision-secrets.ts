// The Secrets that hold the revisions of a Distribution or an Application.
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { contentOf, type Deliverable } from '../content/content.ts';

/** `owner` is a workflow id. */
export const revisionKeyOf = (owner: string, contentDigest: string): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: `revision-${digest(owner)}-${contentDigest}`,
});

/** The revisions that any cluster may be due. */
export function revisionsInUse({ status }: Deliverable): { revision: number; digest: string }[] {
  const { rollout, copies = [] } = status ?? {};
  const inUse = new Set([
    rollout?.revision,
    rollout?.stableRevision,
    ...copies.map(({ revision }) => revision),
  ]);
  return rollout?.history.filter(({ revision }) => inUse.has(revision)) ?? [];
}

/** Names the first revision in use that neither the spec nor a Secret holds. */
export async function findMissingRevision(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  const current = digest(contentOf(object));
  for (const entry of revisionsInUse(object).filter((each) => each.digest !== current)) {
    const key = revisionKeyOf(object.status?.workflowId ?? '', entry.digest);
    if (await hub.get(secretVersions, key)) continue;
    return `Secret ${keyText(key)}, which holds revision ${entry.revision}`;
  }
  return undefined;
}
