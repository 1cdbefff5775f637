// Waits for a hook's Job or Pod, and says why it has not succeeded.
import { valueAt } from '../../../src/common/json.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { checkHealth } from '../../../src/delivery/health/health.ts';
import { mostTellingProblemOf, quote } from '../../../src/delivery/health/pod-problems.ts';
import { AWAITING_HOOK } from '../../../src/delivery/sync/sync-result.ts';
import type { Pod } from '../../../src/kube/builtin.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import type { HookProgress } from '../../../src/delivery/sources/helm/hooks.ts';
import { fetchExplanation } from '../health/explanation.ts';
import { discoverResource } from '../objects/apply.ts';
import { RetryLater } from '../objects/errors.ts';
import type { HookScope } from './hook-scope.ts';

type Running = NonNullable<HookProgress['running']>;
type Waiter = Pick<HookScope, 'release' | 'member' | 'waitUntil' | 'signal' | 'objects'>;

/** Most hooks end within seconds and hold up a delivery meanwhile, so a new one is read more often. */
const QUICK_HOOK_MS = 10_000;
const INTERVAL_MS = { quick: 80, slow: 1000 };

/** The Job or Pod of a hook that was made at `start`, in milliseconds since the epoch. */
export const runningHook = (
  hook: Manifest,
  start: number,
  release: Waiter['release'],
): Running => ({
  ...refOf(hook),
  kind: hook.kind === 'Job' ? 'Job' : 'Pod',
  until: start + release.timeoutSeconds * 1000,
});

/** Undefined while it has not ended. A Job that its time to live is deleting still shows how it ended. */
function hasSucceeded(live: Manifest): boolean | undefined {
  if (live.kind === 'Pod') {
    const phase = valueAt(live, 'status', 'phase');
    return phase === 'Succeeded' || (phase === 'Failed' ? false : undefined);
  }
  const { health } = checkJob(live);
  return health === 'Healthy' || (health === 'Degraded' ? false : undefined);
}

const checkJob = (job: Manifest) =>
  checkHealth(job, { ...job, metadata: { name: job.metadata.name } });

/** Returns why the hook failed, in words that follow its name. Undefined if it succeeded. */
export async function waitForHook(
  scope: Waiter,
  running: Running,
  description: string,
  isOfRun: (live: KubeObject) => boolean,
): Promise<string | undefined> {
  const isDeleted = (live: Manifest): boolean =>
    !isOfRun(live) || (live.metadata.deletionTimestamp !== undefined && !hasEnded(live));
  const isOver = (live: Manifest): boolean => isDeleted(live) || hasEnded(live);
  const live = await waitUntil(scope, running, description, isOver);
  if (!live || isDeleted(live)) return 'was deleted before it ended';
  if (hasSucceeded(live)) return undefined;
  const cause = await fetchCause(scope, live);
  const failed = live.kind === 'Job' ? quote(checkJob(live).why, secretsOf(scope)) : 'failed';
  const what = hasEnded(live)
    ? failed
    : `did not end within ${scope.release.timeoutSeconds} seconds (source.helm.timeoutSeconds)`;
  return cause ? `${what}: ${cause}` : what;
}

const hasEnded = (live: Manifest): boolean => hasSucceeded(live) !== undefined;

/** Waits for as long as the hook is at work, and so not for one that cannot start. */
export async function waitWhileAtWork(
  scope: Waiter,
  running: Running,
  description: string,
): Promise<void> {
  const isAtWork = (live: Manifest): boolean =>
    valueAt(live, 'status', 'phase') === 'Running' || Number(valueAt(live, 'status', 'ready')) > 0;
  await waitUntil(scope, running, description, (live) => !isAtWork(live));
}

/** The object once it is gone, `isOver` or out of time. Throws `RetryLater` if this try cannot wait that long. */
async function waitUntil(
  scope: Waiter,
  running: Running,
  description: string,
  isOver: (live: Manifest) => boolean,
): Promise<Manifest | undefined> {
  const { member, signal, release } = scope;
  const resource = await discoverResource(member, running);
  let live: Manifest | undefined;
  async function check(): Promise<boolean> {
    const found = await member.getIfServed(resource, running);
    live = found && { ...found, apiVersion: running.apiVersion, kind: running.kind };
    return !live || isOver(live) || Date.now() >= running.until;
  }
  const isNew = Date.now() < running.until - release.timeoutSeconds * 1000 + QUICK_HOOK_MS;
  const intervalMs = isNew ? INTERVAL_MS.quick : INTERVAL_MS.slow;
  const options = { timeoutMs: scope.waitUntil - Date.now(), intervalMs, signal };
  try {
    if (await pollFor(check, options)) return live;
  } catch (error) {
    // The end of a quick try is not the member's fault.
    if (!signal.aborted) throw error;
  }
  const cause = live && !signal.aborted && (await fetchCause(scope, live));
  throw new RetryLater(AWAITING_HOOK, `waiting for ${description}${cause ? `: ${cause}` : ''}`);
}

const secretsOf = ({ objects, release }: Waiter): Manifest[] => [...objects, ...release.hooks];

async function fetchCause(scope: Waiter, live: Manifest): Promise<string | undefined> {
  const explanation = await fetchExplanation(scope.member, live, secretsOf(scope));
  const problem = live.kind === 'Pod' ? mostTellingProblemOf([live as Pod]) : undefined;
  if (!problem) return explanation;
  return `it ${problem.what}${explanation ? ` (${explanation})` : ''}`;
}
