// Asks a member what it would make of an object. Nothing is written.
import { isSecret } from '../../../src/delivery/content/render.ts';
import { withoutPayload } from '../../../src/delivery/health/fingerprint.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import { keyIn, type KubeObject, type Manifest } from '../../../src/kube/objects.ts';
import { checkWritable, discoverResource, refusesToOverwrite } from './apply.ts';
import { breaksRulesOfKind, explainWriteError, lacksNamespace } from './errors.ts';
import { describeWrite, manifestOver, type Write } from './manifest.ts';
import { checkOwnership, type Owner } from './ownership.ts';
import { adopt, planEdit } from './plan.ts';
import { sharesFields } from './shared-fields.ts';

export interface ApplyPreview {
  /** Absent if the object does not exist. */
  live?: KubeObject;
  next: KubeObject;
  /** The immutable fields for whose sake the object would be replaced. */
  immutable?: string[];
}

/** The whole object as it is, and as `applyOwned` would leave it. */
export const previewOwned = (
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  { isRepair = false } = {},
): Promise<ApplyPreview> =>
  withWrite({ member, owner, object, isRepair }, async (write) => {
    const live = await fetchIfOwned(write);
    if (!live) return { next: await tryCreating(write) };
    const plan = await planEdit(write, live);
    return { live, next: plan.next, immutable: 'immutable' in plan ? plan.immutable : undefined };
  });

/** The same for a plain apply of a manifest that the member has accepted before, which shows any drift. */
export const previewDrift = (
  member: KubeClient,
  owner: Owner,
  object: Manifest,
): Promise<ApplyPreview> =>
  withWrite({ member, owner, object, isRepair: true }, async (write) => {
    const live = await fetchIfOwned(write);
    const manifest = await manifestOver(write, live);
    const next = live ? await member.apply(write.resource, manifest, { dryRun: true }) : manifest;
    return { live, next };
  });

/** Throws what `applyOwned` would throw. It takes one request for a new object, or with a fresh `before`. */
export const checkApply = (
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  before?: KubeObject,
): Promise<void> =>
  withWrite({ member, owner, object, isRepair: false }, async (write) => {
    if (await tryWithoutReading(write, before).catch(ignoring(409, 422))) return;
    const live = await member.get(write.resource, keyIn(write.resource, object.metadata));
    if (live) await checkWritable(write, live);
    await (live ? planEdit(write, live) : tryCreating(write));
  });

/** Undefined if that cannot be tried. */
async function tryWithoutReading(
  write: Write,
  before: KubeObject | undefined,
): Promise<KubeObject | undefined> {
  const { member, resource, object } = write;
  if (!before) return refusesToOverwrite(object) ? tryCreating(write) : undefined;
  const lacksValues = withoutPayload(resource) !== resource && sharesFields(object);
  if (lacksValues || adopt(write, before) !== before) return undefined;
  await checkWritable(write, before);
  return member.apply(withoutPayload(resource), await manifestOver(write, before), {
    dryRun: true,
  });
}

async function tryCreating(write: Write): Promise<KubeObject> {
  const { member, owner, resource, object } = write;
  const manifest = await manifestOver(write, undefined);
  try {
    return await member.apply(resource, manifest, { dryRun: true });
  } catch (error) {
    if (!lacksNamespace(error)) throw error;
  }
  // The server validates nothing for a namespace that it lacks. A team and a Secret stay out of any other.
  if (!owner.isConfined && !isSecret(object)) {
    const elsewhere = { ...manifest, metadata: { ...manifest.metadata, namespace: 'default' } };
    await member.apply(resource, elsewhere, { dryRun: true }).catch((error: unknown) => {
      if (breaksRulesOfKind(error)) throw error;
    });
  }
  return manifest;
}

async function fetchIfOwned(write: Write): Promise<KubeObject | undefined> {
  const { member, owner, resource, object } = write;
  const live = await member.get(resource, keyIn(resource, object.metadata));
  if (live) await checkOwnership(resource, live, owner);
  return live;
}

async function withWrite<T>(
  given: Omit<Write, 'resource'>,
  work: (write: Write) => Promise<T>,
): Promise<T> {
  const write = { ...given, resource: await discoverResource(given.member, given.object) };
  return retryOnConflict(() => work(write)).catch((error: unknown) => {
    throw explainWriteError(error, write.object, describeWrite(write));
  });
}
