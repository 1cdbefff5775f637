import { isDeepStrictEqual } from 'node:util';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { essenceOf, forSighting } from '../../src/delivery/sighting.ts';
import { asRecord } from '../../src/domain/json.ts';
import { describeRef, isSecret } from '../../src/domain/render.ts';
import { listed } from '../../src/domain/text.ts';
import { namespaces, secretData } from '../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../src/kube/client.ts';
import { hasCode, ignoring, retryOnConflict } from '../../src/kube/errors.ts';
import {
  keyIn,
  metadataOf,
  type KubeObject,
  type Manifest,
  type Resource,
} from '../../src/kube/objects.ts';
import { withoutHold } from './holds.ts';
import {
  checkOurs,
  implicitLabels,
  isImplicit,
  marks,
  ownerOf,
  unmarking,
  type Owner,
} from './ownership.ts';
import { explainRefusal, NotYet } from './refusals.ts';
import {
  listWithDuplicate,
  sharesFields,
  takeOverList,
  withMembersFields,
} from './shared-fields.ts';

export interface Written {
  live: KubeObject;
  hasChanged: boolean;
}

export async function resourceOf(
  member: KubeClient,
  type: { apiVersion: string; kind: string },
): Promise<Resource> {
  const resource = await member.discover(type);
  if (resource) return resource;
  throw new NotYet(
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
  const resource = forSighting(await resourceOf(member, object));
  const key = keyIn(resource, object.metadata);
  const what = describeRef({ kind: object.kind, ...key });
  const applyOver = async (
    before: KubeObject | undefined,
    version = before?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
  ): Promise<Written> => {
    const live = await member.apply(
      resource,
      marked(resource, await withMembersFields(member, object, before), owner, version),
    );
    // Taking a field back at the value that it has makes a new version too.
    const hasChanged = before?.metadata.generation
      ? !isDeepStrictEqual(essenceOf(before), essenceOf(live))
      : live.metadata.resourceVersion !== version;
    return { live, hasChanged };
  };
  const checkThenApply = (): Promise<Written> =>
    retryOnConflict(async () => {
      const before = await member.get(resource, key);
      if (before) await checkOurs(resource, before, owner, what);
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
    const guess = owner.lastWritten.get(memo) ?? (mayBeAbsent && ONLY_IF_ABSENT);
    return (guess && (await applyOver(undefined, guess).catch(ignoring(409)))) || checkThenApply();
  };
  try {
    const written = await write().catch(async (error: unknown) => {
      if (!key.namespace || !lacksNamespace(error)) throw error;
      await createNamespace(member, key.namespace, owner);
      return write();
    });
    const { generation, resourceVersion } = written.live.metadata;
    // An object with a generation has a controller, whose status writes would spoil the guess.
    if (!generation && !sharesFields(object)) owner.lastWritten.set(memo, resourceVersion);
    return written;
  } catch (error) {
    throw explainRefusal(error, object, what);
  }
}

/** The whole object as it is, and as `applyOwned` would leave it. Nothing is written. */
export async function previewOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
): Promise<{ live?: KubeObject; next: KubeObject }> {
  const resource = await resourceOf(member, object);
  const key = keyIn(resource, object.metadata);
  const what = describeRef({ kind: object.kind, ...key });
  return retryOnConflict(async () => {
    const live = await member.get(resource, key);
    if (live) await checkOurs(resource, live, owner, what);
    const wanted = marked(
      resource,
      await withMembersFields(member, object, live),
      owner,
      live?.metadata.resourceVersion,
    );
    const next = await member.apply(resource, wanted, { dryRun: true }).catch((error: unknown) => {
      if (!lacksNamespace(error)) throw error;
      return wanted;
    });
    return { live, next };
  }).catch((error: unknown) => {
    throw explainRefusal(error, object, what);
  });
}

/** Applies over exactly `live`. Fails with a conflict if that has been changed or deleted since. */
export async function reclaimOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  live: KubeObject,
): Promise<KubeObject> {
  const resource = forSighting(await resourceOf(member, object));
  const { resourceVersion, uid } = live.metadata;
  const wanted = marked(
    resource,
    await withMembersFields(member, object, live),
    owner,
    resourceVersion,
  );
  // With a version alone, an apply would create a deleted object anew.
  return member
    .apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid } })
    .catch((error: unknown) => {
      const what = describeRef({ kind: object.kind, ...live.metadata });
      throw hasCode(error, 409) ? error : explainRefusal(error, object, what);
    });
}

/** The object, if it is there and carries the owner's mark. */
export async function findOwned(
  member: KubeClient,
  owner: Owner,
  ref: ObjectRef,
  form = metadataOf,
): Promise<{ resource: Resource; live: KubeObject } | undefined> {
  const served = await member.discover(ref);
  const resource = served && form(served);
  const live = resource && (await member.get(resource, keyIn(resource, ref)));
  return resource && live && ownerOf(live) === owner.id ? { resource, live } : undefined;
}

/**
 * Deletes those of `refs` that carry the owner's mark, last first, and fails until they are gone.
 * `wanted` holds UIDs to spare: two references can name one object, as after a change of API version.
 */
export async function removeOwned(
  member: KubeClient,
  owner: Owner,
  refs: readonly ObjectRef[],
  wanted: ReadonlySet<string | undefined> = new Set(),
): Promise<void> {
  const lingering: string[] = [];
  for (const ref of refs.toReversed()) {
    const found = await findOwned(member, owner, ref);
    if (!found || wanted.has(found.live.metadata.uid)) continue;
    const {
      resource,
      live: { metadata },
    } = found;
    const { name, uid } = metadata;
    if (isImplicit(resource, found.live)) {
      // It was there before this owner took it over, and holds other owners' objects.
      await member.apply(namespaces, {
        metadata: { name, uid, labels: implicitLabels(name, owner) },
      });
      continue;
    }
    await withoutHold(member, resource, found.live);
    if (!metadata.deletionTimestamp) await member.delete(resource, metadata);
    if ((await member.get(resource, metadata))?.metadata.uid === uid) {
      lingering.push(describeRef({ kind: ref.kind, ...metadata }));
    }
  }
  if (lingering.length > 0) {
    throw new NotYet('Terminating', `waiting for ${listed(lingering)} to finish terminating`);
  }
}

/** Leaves the objects where they are, as nobody's. */
export async function releaseOwned(
  member: KubeClient,
  owner: Owner,
  refs: readonly ObjectRef[],
): Promise<void> {
  for (const ref of refs) {
    await retryOnConflict(async () => {
      const found = await findOwned(member, owner, ref);
      const live = found && (await withoutHold(member, found.resource, found.live));
      if (live) {
        await member.patch(found.resource, live.metadata, unmarking(live)).catch(ignoring(404));
      }
    });
  }
}

const marked = (
  resource: Resource,
  object: Manifest,
  owner: Owner,
  resourceVersion?: string,
): Manifest => ({
  ...withPlainData(object),
  metadata: {
    ...keyIn(resource, object.metadata),
    ...marks(object, owner),
    finalizers: object.metadata.finalizers,
    resourceVersion,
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
    .create(namespaces, { metadata: { name, labels: implicitLabels(name, owner) } })
    .catch(ignoring(409));
}
