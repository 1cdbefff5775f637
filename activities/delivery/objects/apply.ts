// Writes one object to a member with server-side apply, and never over an object that has another owner.
import { isDeepStrictEqual } from 'node:util';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { omit } from '../../../src/common/json.ts';
import { ignoredPathsOf } from '../../../src/delivery/content/ignore-rules.ts';
import { entriesOf } from '../../../src/delivery/fields/field-set.ts';
import {
  isAppliedBySlipway,
  withoutBookkeeping,
  withoutPayload,
} from '../../../src/delivery/health/fingerprint.ts';
import { contentDigestOf, type Stamp } from '../../../src/delivery/sync/known-content.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import {
  keyIn,
  metadataOf,
  type KubeObject,
  type Manifest,
  type Resource,
} from '../../../src/kube/objects.ts';
import { implicitNamespace } from '../../../src/members/tenancy/namespaces.ts';
import { explainWriteError, lacksNamespace, NewerContent, RetryLater } from './errors.ts';
import { removeJobFinalizer } from './job-finalizer.ts';
import { findObject, type Found } from './lookup.ts';
import { ABSENT, describeWrite, lastWriteOf, manifestOver, type Write } from './manifest.ts';
import {
  checkOwnership,
  clearReleasePatch,
  ownerMarkOf,
  wasReleased,
  type Owner,
} from './ownership.ts';
import { adopt, planEdit } from './plan.ts';
import { sharesFields } from './shared-fields.ts';

export interface Written {
  live: KubeObject;
  hasChanged: boolean;
}

/** What was deleted so that a member would accept an object: these fields, or for their sake the object. */
export interface Sacrifice {
  action: 'clear' | 'replace';
  fields: string[];
}

export interface ApplyOptions {
  /** The member has accepted this very manifest before. */
  isRepair?: boolean;
  /** The object as a list has just shown it, which saves a read. */
  before?: KubeObject;
  /** Is told at once, so that a later failure hides nothing. */
  onSacrifice?: (sacrifice: Sacrifice, live: KubeObject) => void;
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

/** Applies one object with the owner's marks, unless it belongs to someone else. */
export async function applyOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  options: ApplyOptions = {},
): Promise<Written> {
  const resource = await discoverResource(member, object);
  const write = { member, owner, resource, object, isRepair: options.isRepair ?? false };
  const { namespace } = keyIn(resource, object.metadata);
  try {
    const written = await guessThenApply(write, options).catch(async (error: unknown) => {
      // A team's namespace was made before its objects, and another try makes it again.
      if (owner.isConfined || !namespace || !lacksNamespace(error)) throw error;
      await createNamespace(member, namespace);
      return guessThenApply(write, options);
    });
    if (isGuessable(object, written.live)) {
      owner.lastWritten.set(cacheKeyOf(write), lastWriteOf(written.live, owner));
    }
    return written;
  } catch (error) {
    throw explainWriteError(error, object, describeWrite(write));
  }
}

const cacheKeyOf = (write: Write): string =>
  `${write.member.endpoint.server} ${write.owner.id} ${write.object.apiVersion} ${describeWrite(write)}`;

/** A controller's status writes would spoil the next guess, and other managers' fields have to be read. */
const isGuessable = (object: Manifest, live: KubeObject): boolean =>
  !live.metadata.generation && !sharesFields(object) && entriesOf(live).every(isAppliedBySlipway);

/** Only the API server's own groups, which have no dot, are trusted to refuse when the object is someone else's. */
export const refusesToOverwrite = ({ apiVersion }: Manifest): boolean => !apiVersion.includes('.');

/** The values of a Secret or a ConfigMap are read only where they are needed. */
const viewOf = ({ resource, object }: Write): Resource =>
  ignoredPathsOf(object).length > 0 ? resource : withoutPayload(resource);

/** A correct guess of the version saves the read, and the server refuses a wrong one. */
async function guessThenApply(write: Write, options: ApplyOptions): Promise<Written> {
  const { member, owner, resource, object } = write;
  const isListedEnough = withoutPayload(resource) === resource || viewOf(write).metadataOnly;
  const mayBeAbsent = owner.isNewHere && refusesToOverwrite(object);
  const remembered = sharesFields(object) ? undefined : owner.lastWritten.get(cacheKeyOf(write));
  const guess = remembered ?? (mayBeAbsent ? ABSENT : undefined);

  if (options.before && isListedEnough) {
    const written = await applyOver(write, options.before, options).catch(ignoring(409));
    if (written) return written;
  } else if (guess && !(guess.stamp && wouldOverwriteNewer(owner, object, guess.stamp))) {
    const manifest = await manifestOver(write, undefined, guess);
    const live = await send(write, manifest).catch(ignoring(409, 422));
    if (live) return { live, hasChanged: live.metadata.resourceVersion !== guess.resourceVersion };
  }
  return retryOnConflict(async () => {
    const before = await member.getIfServed(viewOf(write), keyIn(resource, object.metadata));
    if (before) return applyOver(write, before, options);
    return { live: await send(write, await manifestOver(write, undefined)), hasChanged: true };
  });
}

/** Fails with a conflict if the object is no longer as in `before`. */
async function applyOver(
  write: Write,
  before: KubeObject,
  options: ApplyOptions,
): Promise<Written> {
  await checkWritable(write, before);
  const isPlain = adopt(write, before) === before;
  const applied = isPlain
    ? await send(write, await manifestOver(write, before)).catch(ignoring(422))
    : undefined;
  const live = applied ?? (await applyByPlan(write, before, options));
  // Taking a field back at the same value makes a new version too, so the content is compared where it was read.
  const hasChanged = viewOf(write).metadataOnly
    ? live.metadata.resourceVersion !== before.metadata.resourceVersion
    : !isDeepStrictEqual(contentOf(before), contentOf(live));
  return { live, hasChanged };
}

/** The items of a list lack their type. */
const contentOf = (live: KubeObject): object => [
  live.metadata.uid,
  omit(withoutBookkeeping(live), 'apiVersion', 'kind'),
];

/** Throws unless the object is the owner's to write, and holds nothing that is newer than the hub knows. */
export async function checkWritable(write: Write, live: KubeObject): Promise<void> {
  const { owner, resource, object } = write;
  await checkOwnership(resource, live, owner);
  const { stamp } = lastWriteOf(live, owner);
  if (stamp && wouldOverwriteNewer(owner, object, stamp)) {
    throw new NewerContent([describeWrite(write)], stamp.changedAt);
  }
}

/** Every step is conditional on the version that the dry runs were made for. */
async function applyByPlan(
  write: Write,
  before: KubeObject,
  { onSacrifice }: ApplyOptions,
): Promise<KubeObject> {
  const { member, resource } = write;
  const live = await member.getIfServed(resource, before.metadata);
  if (!live) return send(write, await manifestOver(write, undefined));
  await checkWritable(write, live);
  const plan = await planEdit(write, live);

  if ('successor' in plan) {
    const { metadata } = (await removeJobFinalizer(member, resource, live)) ?? live;
    await member.delete(resource, metadata, { resourceVersion: metadata.resourceVersion });
    onSacrifice?.({ action: 'replace', fields: plan.immutable }, live);
    return send(write, plan.successor);
  }
  if (plan.claimed === live) return send(write, await manifestOver(write, live));
  // This changes no value. The apply then makes the edit and removes the claimed fields in one step.
  const { resourceVersion, managedFields } = plan.claimed.metadata;
  const claimed = await member.patch(resource, live.metadata, {
    metadata: { resourceVersion, managedFields },
  });
  if (plan.cleared?.length) onSacrifice?.({ action: 'clear', fields: plan.cleared }, live);
  return send(write, await manifestOver(write, claimed));
}

async function send(write: Write, manifest: Manifest): Promise<KubeObject> {
  const { member, resource } = write;
  const applied = await member.apply(viewOf(write), manifest);
  return wasReleased(applied)
    ? member.patch(resource, applied.metadata, clearReleasePatch(applied))
    : applied;
}

/** Applies over exactly `live`. Fails with a conflict if that has been changed or deleted since. */
export async function reclaimOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  live: KubeObject,
): Promise<KubeObject> {
  const resource = withoutPayload(await discoverResource(member, object));
  const write = { member, owner, resource, object, isRepair: true };
  const wanted = await manifestOver(write, live);
  // The UID is sent too: with a version alone, an apply would create a deleted object again.
  return member
    .apply(resource, { ...wanted, metadata: { ...wanted.metadata, uid: live.metadata.uid } })
    .catch((error: unknown) => {
      throw hasCode(error, 409) ? error : explainWriteError(error, object, describeWrite(write));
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

/** Created and not applied, so that its labels outlast a later apply of the same Namespace. */
export async function createNamespace(member: KubeClient, name: string): Promise<void> {
  await member.create(namespaces, implicitNamespace(name, 'administrator')).catch(ignoring(409));
}
