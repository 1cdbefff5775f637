// Runs the hooks of one event, one at a time. A try may end anywhere, and the next goes on from there:
// each object is marked with its run, and none is deleted before the run's outcome has been saved.
import { randomUUID } from 'node:crypto';
import { Stalled } from '../../../src/common/failures.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import {
  hooksAt,
  isDeletedBy,
  type HookEvent,
  type HookProgress,
} from '../../../src/delivery/sources/helm/hooks.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { fullAccess } from '../teams/team-access.ts';
import { createHook, letGoOfHook, runMarkOf } from './hook-objects.ts';
import type { HookScope } from './hook-scope.ts';
import { runningHook, waitForHook } from './hook-wait.ts';

export const HOOK_FAILED = 'HookFailed';

export const newProgress = (): HookProgress => ({ run: randomUUID(), succeeded: 0 });

/** Returns the failure, if a hook has failed. Throws `RetryLater` while one is running. */
export async function runHooks(
  scope: HookScope,
  event: HookEvent,
  from: HookProgress,
): Promise<string | undefined> {
  const hooks = hooksAt(event, scope.release.hooks);
  if (hooks.length === 0) return undefined;
  const isOver = from.failure !== undefined || from.succeeded >= hooks.length;
  const outcome = isOver ? from : await runRemaining(scope, event, hooks, from);
  if (!isOver) await scope.save(outcome);

  const { succeeded, failure } = outcome;
  const cleanUps = hooks.slice(0, succeeded + 1).map((hook, index) => {
    const policy = index < succeeded ? 'hook-succeeded' : 'hook-failed';
    return letGoOfHook(scope, hook, isMadeBy(from, index), isDeletedBy(policy, hook));
  });
  // No write may still be under way when the caller goes on.
  await Promise.allSettled(cleanUps);
  await Promise.all(cleanUps);
  return failure;
}

const markOf = ({ run }: HookProgress, index: number): string => `${run}/${index}`;

const isMadeBy =
  (progress: HookProgress, index: number) =>
  (live: KubeObject): boolean =>
    runMarkOf(live) === markOf(progress, index);

async function runRemaining(
  scope: HookScope,
  event: HookEvent,
  hooks: readonly Manifest[],
  from: HookProgress,
): Promise<HookProgress> {
  const { run } = from;
  await scope.access.prepare(hooks);
  for (const [index, hook] of hooks.entries()) {
    if (index < from.succeeded) continue;
    let running = index === from.succeeded ? from.running : undefined;
    if (!running) {
      await createHook(scope, hook, markOf(from, index));
      if (!isJobOrPod(hook)) continue;
      running = runningHook(hook, Date.now(), scope.release);
      await scope.save({ run, succeeded: index, running });
    }
    const description = `${event === 'test' ? 'test' : `${event} hook`} ${describeRef(running)}`;
    const problem = await waitForHook(scope, running, description, isMadeBy(from, index));
    if (problem) return { run, succeeded: index, failure: `${description} ${problem}` };
  }
  return { run, succeeded: hooks.length };
}

/**
 * For a cluster in which everything is Slipway's own, such as one that it is building. This waits until
 * the hooks have ended, and throws `Stalled` if one fails. It keeps no record, so each call runs them anew.
 */
export async function runHooksToEnd(
  member: KubeClient,
  release: HelmRelease,
  event: HookEvent,
  { signal, objects = [] }: { signal: AbortSignal; objects?: readonly Manifest[] },
): Promise<void> {
  const scope: HookScope = {
    release,
    member,
    access: fullAccess(member),
    marks: {},
    waitUntil: Infinity,
    signal,
    objects,
    checkReplaceable: () => Promise.resolve(),
    save: () => Promise.resolve(),
  };
  const failure = await runHooks(scope, event, newProgress());
  if (failure) throw new Stalled(HOOK_FAILED, failure);
}
