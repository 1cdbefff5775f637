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
import { explainWriteError, NewerContent, RetryLater } from './errors.ts';
import { findObject, type Found } from './lookup.ts';
import {
  checkOwnership,
  clearReleasePatch,
  implicitNamespaceLabels,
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

/** Applies one object under the owner's mark, unless someone else's is there. A repair has been accepted before. */
export async function applyOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  { isRepair = false } = {},
): Promise<Written> {
  const resource = withoutPayload(await discoverResource(member, object));
  const key = keyIn(resource, object.metadata);
  const what = describeRef({ kind: object.kind, ...key });
  const applyOver = async (
    before: KubeObject | undefined,
    last = lastWriteOf(before, owner),
  ): Promise<Written> => {
    if (last.stamp && isOverwriting(owner, object, last.stamp)) {
      throw new NewerContent([what], last.stamp.changedAt);
    }
    const version = last.resourceVersion;
    const stamp = stampFor(owner, object, last, isRepair);
    const applied = await member.apply(
      resource,
      marked(resource, await mergeMemberFields(member, object, before), owner, { ...last, stamp }),
    );
    const live = wasReleased(applied)
      ? await member.patch(resource, key, clearReleasePatch(applied))
      : applied;
    // Taking a field back at the value that it has makes a new version too.
    const hasChanged = before?.metadata.generation
      ? !isDeepStrictEqual(withoutBookkeeping(before), withoutBookkeeping(live))
      : live.metadata.resourceVersion !== version;
    return { live, hasChanged };
  };
  const checkThenApply = (): Promise<Written> =>
    retryOnConflict(async () => {
      const before = await member.getIfServed(resource, key);
      if (before) await checkOwnership(resource, before, owner);
      return applyOver(before).catch(async (error: unknown) => {
        const list = isRepair && hasCode(error, 422) && listWithDuplicate(error);
        if (!before || !list) throw error;
        return applyOver(await takeOverList(member, resource, before, list));
      });
    });

  const memo = `${member.endpoint.server} ${owner.id} ${object.apiVersion} ${what}`;
  const write = async (): Promise<Written> => {
    // A right guess of the version saves the look, and a wrong one is refused. Only the API server's
    // own groups, which have no dot, are trusted to refuse for an object that may be someone else's.
    const mayBeAbsent = owner.isNewHere && !object.apiVersion.includes('.');
    const guess =
      owner.lastWritten.get(memo) ?? (mayBeAbsent ? lastWriteOf(undefined, owner) : undefined);
    if (!guess || (guess.stamp && isOverwriting(owner, object, guess.stamp))) {
      return checkThenApply();
    }
    return (await applyOver(undefined, guess).catch(ignoring(409))) ?? checkThenApply();
  };
  try {
    const written = await write().catch(async (error: unknown) => {
      if (!key.namespace || !lacksNamespace(error)) throw error;
      await createNamespace(member, key.namespace, owner);
      return write();
    });
    // An object with a generation has a controller, whose status writes would spoil the guess.
    if (!written.live.metadata.generation && !sharesFields(object)) {
      owner.lastWritten.set(memo, lastWriteOf(written.live, owner));
    }
    return written;
  } catch (error) {
    throw explainWriteError(error, object, what);
  }
}

/** The whole object as it is, and as `applyOwned` would leave it. Nothing is written. */
export async function previewOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
): Promise<{ live?: KubeObject; next: KubeObject }> {
  const resource = await discoverResource(member, object);
  const key = keyIn(resource, object.metadata);
  const what = describeRef({ kind: object.kind, ...key });
  return retryOnConflict(async () => {
    const live = await member.get(resource, key);
    if (live) await checkOwnership(resource, live, owner);
    const wanted = marked(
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
    throw explainWriteError(error, object, what);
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
  const wanted = marked(
    resource,
    await mergeMemberFields(member, object, live),
    owner,
    lastWriteOf(live, owner),
  );
  // With a version alone, an apply would create a deleted object anew.
  return member
    .apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid } })
    .catch((error: unknown) => {
      const what = describeRef({ kind: object.kind, ...live.metadata });
      throw hasCode(error, 409) ? error : explainWriteError(error, object, what);
    });
}

/** The object, if it is there and carries the owner's mark. */
export async function findOwned(
  member: KubeClient,
  owner: Owner,
  ref: ObjectRef,
  form = metadataOf,
): Promise<Found | undefined> {
  const found = await findObject(member, ref, form);
  return found && ownerMarkOf(found.live) === owner.id ? found : undefined;
}

/** Whether writing `object` would overwrite content that the hub has no record of. */
export const isOverwriting = (owner: Owner, object: Manifest, stamp: Stamp): boolean =>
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
  const isThere = before.resourceVersion !== ONLY_IF_ABSENT;
  // A copy that has no stamp yet gets none from a repair, which would show as drift.
  return isRepair && isThere && !before.stamp ? undefined : { digest, changedAt: owner.changedAt };
}

function lastWriteOf(live: KubeObject | undefined, owner: Owner): LastWrite {
  if (!live) return { resourceVersion: ONLY_IF_ABSENT };
  const { resourceVersion, annotations: notes = {} } = live.metadata;
  // Another owner's stamp says nothing to this one.
  return ownerMarkOf(live) === owner.id
    ? { resourceVersion, stamp: stampOn(live), isTakenOver: annotations.takenOver in notes }
    : { resourceVersion, isTakenOver: true };
}

const marked = (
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
async function createNamespace(member: KubeClient, name: string, owner: Owner): Promise<void> {
  await member
    .create(namespaces, { metadata: { name, labels: implicitNamespaceLabels(name, owner) } })
    .catch(ignoring(409));
}
