import { clusters } from '../../../api/cluster.ts';
import { digest } from '../../../common/digest.ts';
import { formatList } from '../../../common/text.ts';
import { keyText } from '../../../kube/objects.ts';
import { secretVersions, type ObjectReader } from '../../../runtime/readers.ts';
import { contentOf, type Deliverable } from '../../content/content.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import { contentsNamedBy } from '../../intent/source-status.ts';
import { findContentProblem } from '../../intent/spec-problems.ts';
import { describePart, findInSpec } from '../../records/inventory-reader.ts';
import { specKeyOf } from '../../records/last-valid-spec.ts';
import { recordKeyOf } from '../../records/record-secrets.ts';
import { revisionKeyOf, revisionsInUse } from '../../rollouts/revision-secrets.ts';
import { pinnedRevisionsOf } from '../../sources/pins/fetch-rendering.ts';
import { findMissingPart } from '../../sources/store/content-store.ts';

/** Names what a restored object's status refers to and the hub does not have yet. */
export const findUnrestored = async (
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> =>
  (await findMissingClusters(object, hub)) ??
  (await findMissingRevision(object, hub)) ??
  (await findMissingSource(object, hub)) ??
  (await findMissingInventory(object, hub)) ??
  findMissingSpec(object, hub);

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

async function findMissingSource(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  for (const sha256 of contentsNamedBy({ pinned: pinnedRevisionsOf(object) })) {
    const missing = await findMissingPart(hub, sha256);
    if (missing) return `${missing}, which holds a part of its source`;
  }
  return undefined;
}

async function findMissingInventory(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  for (const part of object.status?.inventory?.packed ?? []) {
    const isStored = await hub.get(secretVersions, recordKeyOf(part.secret));
    if (!isStored && !findInSpec(object, part)) return describePart(part);
  }
  return undefined;
}

/** The last valid spec matters only while the present one is invalid. */
async function findMissingSpec(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  if (!object.status?.lastValidSpec?.isStored || !findContentProblem(object)) return undefined;
  const key = specKeyOf(object);
  return (await hub.get(secretVersions, key))
    ? undefined
    : `Secret ${keyText(key)}, which holds its last valid spec`;
}
