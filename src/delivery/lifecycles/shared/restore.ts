import { clusters } from '../../../api/cluster.ts';
import { digest } from '../../../common/digest.ts';
import { formatList } from '../../../common/text.ts';
import { keyText } from '../../../kube/objects.ts';
import { secretVersions, type ObjectReader } from '../../../runtime/readers.ts';
import { contentOf, type Deliverable } from '../../content/content.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import { revisionKeyOf, revisionsInUse } from '../../rollouts/revision-secrets.ts';

/** Names what a restored object's status refers to and the hub does not have yet. */
export const findUnrestored = async (
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> =>
  (await findMissingClusters(object, hub)) ?? findMissingRevision(object, hub);

/** A Cluster that is not restored yet would be taken for a deleted one, and its copies would be forgotten. */
async function findMissingClusters(
  { status }: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  const holders = status?.inventory?.clusters ?? [];
  if (holders.length === 0) return undefined;
  const registered = new Set((await hub.list(clusters)).map(({ metadata }) => metadata.name));
  const missing = holders.filter((name) => !registered.has(name));
  return missing.length > 0 ? `Cluster ${formatList(missing)}, where its copies are` : undefined;
}

/** The first content in use that is neither in the spec nor in a Secret. */
async function findMissingRevision(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  const current = digest(contentOf(object));
  const inUse = [
    ...revisionsInUse(object).map((each) => ({ ...each, what: `revision ${each.revision}` })),
    ...(object.status?.protection?.inForce ?? []).map((each) => ({
      ...each,
      what: `the approved content of ${formatList(each.clusters)}`,
    })),
  ];
  for (const entry of inUse.filter((each) => each.digest !== current)) {
    const key = revisionKeyOf(ownerIdOf(object), entry.digest);
    if (await hub.get(secretVersions, key)) continue;
    return `Secret ${keyText(key)}, which holds ${entry.what}`;
  }
  return undefined;
}
