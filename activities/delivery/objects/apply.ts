// Writes one object to a member with server-side apply, and never over an object that has another owner.
import { isDeepStrictEqual } from 'node:util';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations } from '../../../src/api/names.ts';
import { asRecord } from '../../../src/common/json.ts';
import { describeRef, isSecret } from '../../../src/delivery/content/render.ts';
import { withoutBookkeeping, withoutPayload } from '../../../src/delivery/health/fingerprint.ts';
import { contentDigestOf, stampOn, type Stamp } from '../../../src/delivery/sync/known-content.ts';
import { namespaces, secretData } from '../../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { hasCode, ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import {
  keyIn,
  metadataOf,
  type KubeObject,
  type Manifest,
  type Resource,
} from '../../../src/kube/objects.ts';
import { implicitNamespace } from '../../../src/members/tenancy/namespaces.ts';
import { explainWriteError, NewerContent, RetryLater } from './errors.ts';
import { findObject, type Found } from './lookup.ts';
import {
  checkOwnership,
  clearReleasePatch,
  ownerMarkOf,
  ownerMarks,
  wasReleased,
  type LastWrite,
  type Owner,
} from './ownership.ts';
import {
  listWithDuplicate,
  mergeMemberFields,
  sharesFields,
  takeOverList,
} from './shared-fields.ts';

export interface Written {
  live: KubeObject;
  hasChanged: boolean;
}

export interface ApplyPreview {
  /** Absent if the object does not exist. */
  live?: KubeObject;
  next: KubeObject;
}

const ABSENT: LastWrite = { resourceVersion: ONLY_IF_ABSENT };

export async function discoverResource(
  member: KubeClient,
  type: { apiVersion: string; kind: string },
): Promise<Resource> {
  const resource = await member.discover(type);
  if (resource) return resource;
  throw new RetryLater(
    'KindNotServed',
    `the cluster does not serve ${type.apiVersion} ${type.kind}; correct the kind, or deliver its CRD`,
  );
}

/**
 * Applies one object with the owner's marks, unless it belongs to someone else. `isRepair` says that
 * the member has accepted this very manifest before. `listed` is the object as a list has just shown it, and saves a read.
 */
export async function applyOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  { isRepair = false, before: listed }: { isRepair?: boolean; before?: KubeObject } = {},
): Promise<Written> {
  const resource = withoutPayload(await discoverResource(member, object));
  const key = keyIn(resource, object.metadata);
  const description = describeRef({ kind: object.kind, ...key });
  const cacheKey = `${member.endpoint.server} ${owner.id} ${object.apiVersion} ${description}`;

  /** Fails with a conflict unless the object is at the version in `last`. */
  async function applyOver(last: LastWrite, before?: KubeObject): Promise<Written> {
    if (last.stamp && wouldOverwriteNewer(owner, object, last.stamp)) {
      throw new NewerContent([description], last.stamp.changedAt);
    }
    const stamp = stampFor(owner, object, last, isRepair);
    const merged = await mergeMemberFields(member, object, before);
    const applied = await member.apply(
      resource,
      withMarks(resource, merged, owner, { ...last, stamp }),
    );
    const live = wasReleased(applied)
      ? await member.patch(resource, key, clearReleasePatch(applied))
      : applied;
    // Taking a field back at the same value makes a new version too, so the content is compared where it was read.
    const hasChanged = before?.metadata.generation
      ? !isDeepStrictEqual(withoutBookkeeping(before), withoutBookkeeping(live))
      : live.metadata.resourceVersion !== last.resourceVersion;
    return { live, hasChanged };
  }

  async function readThenApply(known?: KubeObject): Promise<Written> {
    const before = known ?? (await member.getIfServed(resource, key));
    if (before) await checkOwnership(resource, before, owner);
    try {
      return await applyOver(lastWriteOf(before, owner), before);
    } catch (error) {
      const list = isRepair && hasCode(error, 422) ? listWithDuplicate(error) : undefined;
      if (!before || !list) throw error;
      const takenOver = await takeOverList(member, resource, before, list);
      return applyOver(lastWriteOf(takenOver, owner), takenOver);
    }
  }

  /** A correct guess of the version saves the read, and the server refuses a wrong one. */
  async function guessThenApply(): Promise<Written> {
    const overListed = listed && (await readThenApply(listed).catch(ignoring(409)));
    if (overListed) return overListed;
    // Only the API server's own groups, which have no dot, are trusted to refuse when the object is someone else's.
    const mayBeAbsent = owner.isNewHere && !object.apiVersion.includes('.');
    const guess = owner.lastWritten.get(cacheKey) ?? (mayBeAbsent ? ABSENT : undefined);
    const isUsable = guess && !(guess.stamp && wouldOverwriteNewer(owner, object, guess.stamp));
    const written = isUsable ? await applyOver(guess).catch(ignoring(409)) : undefined;
    return written ?? retryOnConflict(() => readThenApply());
  }

  try {
    const written = await guessThenApply().catch(async (error: unknown) => {
      // A team's namespace was made before its objects, and another try makes it again.
      if (owner.isConfined || !key.namespace || !lacksNamespace(error)) throw error;
      await createNamespace(member, key.namespace);
      return guessThenApply();
    });
    // An object with a generation has a controller, whose status writes would spoil the next guess.
    if (!written.live.metadata.generation && !sharesFields(object)) {
      owner.lastWritten.set(cacheKey, lastWriteOf(written.live, owner));
    }
    return written;
  } catch (error) {
    throw explainWriteError(error, object, description);
  }
}

/** The whole object as it is, and as `applyOwned` would leave it. Nothing is written. */
export async function previewOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
): Promise<ApplyPreview> {
  const resource = await discoverResource(member, object);
  const key = keyIn(resource, object.metadata);
  const description = describeRef({ kind: object.kind, ...key });
  return retryOnConflict(async () => {
    const live = await member.get(resource, key);
    if (live) await checkOwnership(resource, live, owner);
    const wanted = withMarks(
      resource,
      await mergeMemberFields(member, object, live),
      owner,
      live ? lastWriteOf(live, owner) : {},
    );
    const next = await member.apply(resource, wanted, { dryRun: true }).catch((error: unknown) => {
      if (!lacksNamespace(error)) throw error;
      return wanted;
    });
    return { live, next };
  }).catch((error: unknown) => {
    throw explainWriteError(error, object, description);
  });
}

/** Applies over exactly `live`. Fails with a conflict if that has been changed or deleted since. */
export async function reclaimOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  live: KubeObject,
): Promise<KubeObject> {
  const resource = withoutPayload(await discoverResource(member, object));
  const { uid } = live.metadata;
  const wanted = withMarks(
    resource,
    await mergeMemberFields(member, object, live),
    owner,
    lastWriteOf(live, owner),
  );
  // The UID is sent too: with a version alone, an apply would create a deleted object again.
  return member
    .apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid } })
    .catch((error: unknown) => {
      const description = describeRef({ kind: object.kind, ...live.metadata });
      throw hasCode(error, 409) ? error : explainWriteError(error, object, description);
    });
}

/** The object, if it is there and carries the owner's mark. */
export async function findOwned(
  member: KubeClient,
  owner: Owner,
  ref: ObjectRef,
  view = metadataOf,
): Promise<Found | undefined> {
  const found = await findObject(member, ref, view);
  return found && ownerMarkOf(found.live) === owner.id ? found : undefined;
}

/** Whether writing `object` would overwrite content that the hub has no record of. */
export const wouldOverwriteNewer = (owner: Owner, object: Manifest, stamp: Stamp): boolean =>
  stamp.digest !== contentDigestOf(object) && owner.isUnknownStamp(stamp);

/** A copy's stamp is written only when its manifest changes. */
function stampFor(
  owner: Owner,
  object: Manifest,
  before: LastWrite,
  isRepair: boolean,
): Stamp | undefined {
  const digest = contentDigestOf(object);
  if (before.stamp?.digest === digest) return before.stamp;
  const exists = before.resourceVersion !== ONLY_IF_ABSENT;
  // A repair does not add a missing stamp, because that change would be reported as drift.
  return isRepair && exists && !before.stamp ? undefined : { digest, changedAt: owner.changedAt };
}

function lastWriteOf(live: KubeObject | undefined, owner: Owner): LastWrite {
  if (!live) return ABSENT;
  const { resourceVersion, annotations: marks = {} } = live.metadata;
  // Another owner's stamp cannot be compared with this owner's record.
  return ownerMarkOf(live) === owner.id
    ? { resourceVersion, stamp: stampOn(live), isTakenOver: annotations.takenOver in marks }
    : { resourceVersion, isTakenOver: true };
}

const withMarks = (
  resource: Resource,
  object: Manifest,
  owner: Owner,
  write: LastWrite,
): Manifest => ({
  ...withPlainData(object),
  metadata: {
    ...keyIn(resource, object.metadata),
    ...ownerMarks(object, owner, write),
    finalizers: object.metadata.finalizers,
    resourceVersion: write.resourceVersion,
  },
});

const lacksNamespace = (error: unknown): boolean =>
  hasCode(error, 404) && error.status.details?.kind === 'namespaces';

/** Server-side apply never removes a key that was set through `stringData`. */
function withPlainData(object: Manifest): Manifest {
  if (!isSecret(object) || !object.stringData) return object;
  const texts = Object.entries(asRecord(object.stringData)).map(([key, text]): [string, string] => [
    key,
    typeof text === 'string' ? text : '',
  ]);
  return {
    ...object,
    stringData: undefined,
    data: { ...asRecord(object.data), ...secretData(Object.fromEntries(texts)) },
  };
}

/** Created and not applied, so that its labels outlast a later apply of the same Namespace. */
async function createNamespace(member: KubeClient, name: string): Promise<void> {
  await member.create(namespaces, implicitNamespace(name, 'administrator')).catch(ignoring(409));
}
