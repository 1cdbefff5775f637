// Writes the long lists of an inventory into Secrets, and removes those that status no longer names.
//
// A Secret is written before the status that names it, and its name ends in the version of the object that
// this write of status is conditional on. Once the object has another version and does not name the Secret,
// it never will. So a worker can remove such a Secret whatever other workers are doing.
import type { Inventory, ObjectRef } from '../../api/delivery.ts';
import type { PackedPart } from '../../api/inventory.ts';
import { digest } from '../../common/digest.ts';
import { secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { packJson } from '../../kube/packed-json.ts';
import { hasVaryingObjects, type Deliverable } from '../content/content.ts';
import { authoredBytesOf } from '../intent/hub-size.ts';
import { bytesOfRefs, keyOfRef, narrowedTo, partsOf, renderedRefsOf } from './inventory-parts.ts';
import { fetchPart } from './inventory-reader.ts';
import { deleteRecords, listRecords, ownerHashOf, recordSecret } from './record-secrets.ts';

/** The bytes of one list that stays in status: about 700 objects, or a few beside a very large spec. */
const MAX_INLINE_BYTES = { usual: 64 * 1024, besideLargeSpec: 2 * 1024 };
const LARGE_SPEC_BYTES = 1024 * 1024;

/** `lists` is the number of lists that `refs` consists of. */
function fitsIntoStatus(owner: Deliverable, refs: readonly ObjectRef[], lists = 1): boolean {
  const bytes = bytesOfRefs(refs) / lists;
  if (bytes <= MAX_INLINE_BYTES.besideLargeSpec) return true;
  return bytes <= MAX_INLINE_BYTES.usual && authoredBytesOf(owner) <= LARGE_SPEC_BYTES;
}

const prefixOf = (owner: Deliverable): string => `inventory-${ownerHashOf(owner)}-`;

const digestOfRefs = (refs: readonly ObjectRef[]): string => digest(refs.map(keyOfRef).sort());

const suffixOf = ({ metadata }: Deliverable): string =>
  `-${digest([metadata.uid, metadata.resourceVersion]).slice(0, 10)}`;

/** The objects that the spec delivers, if `all` has them all. Until then no cluster can be down to just these. */
function currentAmong(owner: Deliverable, all: readonly ObjectRef[]): ObjectRef[] {
  if (owner.metadata.deletionTimestamp || hasVaryingObjects(owner)) return [];
  const keys = new Set(all.map(keyOfRef));
  const current = renderedRefsOf(owner);
  return current.every((ref) => keys.has(keyOfRef(ref))) ? current : [];
}

/**
 * Whether the stored inventory, whose objects are `all`, still suits the spec: it leaves the spec enough room,
 * and can be cut down to the spec's objects without a new Secret.
 */
export function isPackedForSpec(
  owner: Deliverable,
  all: readonly ObjectRef[],
  wanted?: readonly ObjectRef[],
): boolean {
  const stored = owner.status?.inventory;
  if (!stored) return true;
  if (!fitsIntoStatus(owner, stored.objects, 2)) return false;
  if (stored.split?.wanted !== (wanted && digestOfRefs(wanted))) return false;
  return (
    !stored.packed ||
    hasVaryingObjects(owner) ||
    narrowedTo(stored, currentAmong(owner, all)) !== undefined
  );
}

/**
 * The value for `status.inventory`, to be written on the owner's present version. The spec's objects and the
 * former ones are listed apart, so that the report of a finished delivery only has to drop the latter.
 * Where the spec does not tell its objects, `wanted` has those of all clusters, if they are known.
 */
export async function storeInventory(
  hub: KubeClient,
  owner: Deliverable,
  { objects: all, clusters }: Pick<Inventory, 'objects' | 'clusters'>,
  wanted?: ObjectRef[],
): Promise<Inventory> {
  if (!wanted && fitsIntoStatus(owner, all)) return { objects: all, clusters };
  const current = wanted ?? currentAmong(owner, all);
  const currentKeys = new Set(current.map(keyOfRef));
  const former = all.filter((ref) => !currentKeys.has(keyOfRef(ref)));
  const lists = [former, current];
  const short = lists.filter((list) => fitsIntoStatus(owner, list));
  const split = wanted && {
    wanted: digestOfRefs(wanted),
    formerObjects: short.includes(former) ? former.length : 0,
    formerParts: short.includes(former) ? 0 : partsOf(former).length,
  };
  const packed: PackedPart[] = [];
  for (const part of lists.filter((list) => !short.includes(list)).flatMap(partsOf)) {
    const known = owner.status?.inventory?.packed?.find((each) => each.digest === part.digest);
    const secret = known?.secret ?? prefixOf(owner) + part.digest + suffixOf(owner);
    if (!known) await writePart(hub, owner, secret, part.refs);
    packed.push({ secret, digest: part.digest, count: part.refs.length });
  }
  return { objects: short.flat(), packed: packed.length > 0 ? packed : undefined, split, clusters };
}

async function writePart(
  hub: KubeClient,
  owner: Deliverable,
  name: string,
  refs: readonly ObjectRef[],
): Promise<void> {
  const secret = { ...recordSecret(owner, name, packJson(refs)), immutable: true };
  await hub.create(secrets, secret).catch(ignoring(409));
}

/** Removes the Secrets that status cannot name any more, and writes again a missing one whose list is still known. */
export async function tidyInventory(
  hub: KubeClient,
  owner: Deliverable,
  fetchAgain: () => Promise<Deliverable | undefined>,
): Promise<void> {
  const stored = (await listRecords(hub, owner)).filter((name) => name.startsWith(prefixOf(owner)));
  const named = secretsNamedBy(owner);
  if (stored.length === named.length && stored.every((name) => named.includes(name))) return;

  // Read after the list, so that this version is no older than the one for which any listed Secret was written.
  const live = await fetchAgain();
  if (!live) return deleteRecords(hub, stored);
  const mayBeNamed = (name: string): boolean =>
    secretsNamedBy(live).includes(name) || name.endsWith(suffixOf(live));
  await deleteRecords(
    hub,
    stored.filter((name) => !mayBeNamed(name)),
  );
  for (const part of live.status?.inventory?.packed ?? []) {
    const refs = stored.includes(part.secret) ? undefined : await fetchPart(hub, live, part);
    if (refs) await writePart(hub, live, part.secret, refs);
  }
}

const secretsNamedBy = ({ status }: Deliverable): string[] =>
  status?.inventory?.packed?.map(({ secret }) => secret) ?? [];
