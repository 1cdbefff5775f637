// Creates and deletes the object of one hook.
import { annotations, labels } from '../../../src/api/names.ts';
import { omit } from '../../../src/common/json.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import { withoutPayload } from '../../../src/delivery/health/fingerprint.ts';
import { isDeletedBy, releaseLabelOf } from '../../../src/delivery/sources/helm/hooks.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import {
  keyIn,
  type KubeObject,
  type Manifest,
  type ObjectKey,
} from '../../../src/kube/objects.ts';
import { createNamespace, discoverResource, refusesToOverwrite } from '../objects/apply.ts';
import { explainWriteError, lacksNamespace, RetryLater } from '../objects/errors.ts';
import { removeJobFinalizer, withJobFinalizer } from '../objects/job-finalizer.ts';
import { findObject, type Found } from '../objects/lookup.ts';
import { clearReleasePatch, wasReleased } from '../objects/ownership.ts';
import type { Access } from '../teams/team-access.ts';
import type { HookScope } from './hook-scope.ts';

export const runMarkOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.hookRun];

/** Runs `write` with the rights of `access`. The member's refusal is explained, and a missing namespace is made. */
export function writeInNamespace<T>(
  access: Access,
  object: Manifest,
  write: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const { namespace } = object.metadata;
  const writeOrPrepare = (client: KubeClient): Promise<T> =>
    write(client).catch(async (error: unknown) => {
      if (!namespace || !lacksNamespace(error)) throw error;
      await createNamespace(client, namespace);
      return write(client);
    });
  return access.write(object, (client) =>
    writeOrPrepare(client).catch((error: unknown) => {
      throw explainWriteError(
        error,
        object,
        describeRef({ kind: object.kind, ...object.metadata }),
      );
    }),
  );
}

/** Returns the object that has `runMark`, and creates it unless an earlier try has. */
export async function createHook(
  scope: HookScope,
  hook: Manifest,
  runMark: string,
): Promise<Found> {
  const resource = withoutPayload(await discoverResource(scope.member, hook));
  const key = keyIn(resource, hook.metadata);
  const marked = withJobFinalizer(withMarks(scope, hook, key, runMark), 'hook');
  const applyOver = (client: KubeClient, resourceVersion = ONLY_IF_ABSENT): Promise<KubeObject> =>
    client.apply(resource, { ...marked, metadata: { ...marked.metadata, resourceVersion } });

  async function replace(client: KubeClient): Promise<KubeObject> {
    const live = await scope.member.getIfServed(resource, key);
    if (!live) return applyOver(client);
    if (runMarkOf(live) === runMark) return live;
    await scope.checkReplaceable(resource, live);
    // A Job or a Pod runs only once, so the old one makes way whatever its policy says.
    const mustGo = isJobOrPod(hook) || isDeletedBy('before-hook-creation', hook);
    if (mustGo || live.metadata.deletionTimestamp) {
      await deleteHook(client, { resource, live });
      await waitUntilGone(scope, { resource, live });
      return applyOver(client);
    }
    const applied = await applyOver(client, live.metadata.resourceVersion);
    return wasReleased(applied) ? client.patch(resource, key, clearReleasePatch(applied)) : applied;
  }

  const live = await writeInNamespace(scope.access, marked, async (client) => {
    const created = refusesToOverwrite(hook) && (await applyOver(client).catch(ignoring(409, 422)));
    return created || retryOnConflict(() => replace(client));
  });
  return { resource, live };
}

const withMarks = (
  { release, marks }: HookScope,
  hook: Manifest,
  key: ObjectKey,
  runMark: string,
): Manifest => ({
  ...hook,
  metadata: {
    ...key,
    // With an owner label, it would count among that owner's copies.
    labels: {
      ...omit(hook.metadata.labels ?? {}, labels.owner),
      [labels.release]: releaseLabelOf(release),
    },
    annotations: { ...hook.metadata.annotations, ...marks, [annotations.hookRun]: runMark },
  },
});

async function waitUntilGone(scope: HookScope, { resource, live }: Found): Promise<void> {
  const isGone = async (): Promise<boolean> =>
    (await scope.member.getIfServed(resource, live.metadata))?.metadata.uid !== live.metadata.uid;
  const timeoutMs = Math.min(scope.waitUntil - Date.now(), scope.release.timeoutSeconds * 1000);
  if (await pollFor(isGone, { timeoutMs })) return;
  const name = describeRef({ kind: resource.kind, ...live.metadata });
  throw new RetryLater('Terminating', `waiting for the old ${name} to finish terminating`);
}

/** The caller retries on a conflict. */
export async function deleteHook(client: KubeClient, { resource, live }: Found): Promise<void> {
  const left = await removeJobFinalizer(client, resource, live);
  if (left && !left.metadata.deletionTimestamp) await client.delete(resource, live.metadata);
}

/**
 * Ends a run's hold on a hook: deletes it if `isDeleted`, and otherwise lets its time to live do so.
 * Nothing happens unless `isOfRun` accepts the object that is there now.
 */
export async function letGoOfHook(
  { member, access }: Pick<HookScope, 'member' | 'access'>,
  hook: Manifest,
  isOfRun: (live: KubeObject) => boolean,
  isDeleted: boolean,
): Promise<void> {
  if (!isDeleted && !isJobOrPod(hook)) return;
  const { apiVersion, kind, metadata } = hook;
  const ref = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace ?? '' };
  await retryOnConflict(async () => {
    const found = await findObject(member, ref);
    if (!found || !isOfRun(found.live)) return;
    await access.write(hook, async (client) => {
      if (isDeleted) await deleteHook(client, found);
      else await removeJobFinalizer(client, found.resource, found.live);
    });
  });
}
