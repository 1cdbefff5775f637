// What a health check leaves in status for the next one: when that is due, and which repairs and outages there were.
import type { CredentialsStatus } from '../../api/cluster-access.ts';
import type { ProvisionedClusterStatus } from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import { isReady, type Node } from '../../kube/builtin.ts';
import { targetFor } from './targets.ts';
import { asRepair, blockerOf, type Action } from './actions.ts';
import { nodeOf } from './node-health.ts';
import { givenUpAt, type ObservedState } from './observed-state.ts';

/** A change in the number of Ready nodes wakes the workflow. These are for problems whose end that number would not show. */
const RECHECK_MS = { unhealthyButReady: 30_000, blocked: 3_600_000 };

/** A spot instance that is being taken back is unhealthy before the platform shows it as gone, for at most this long. */
const SPOT_SHUTDOWN_MS = 600_000;

export interface CheckResult {
  state: ObservedState;
  nodes: readonly Node[];
  action: Action | undefined;
  /** The digest of the retry annotations, which is stored with the times of the repairs. */
  retryDigest: string;
  /** The result of `credentialsDueAt`. */
  kubeconfigRenewsAt?: number;
}

export function healthStatusAfter(
  result: CheckResult,
): Pick<ProvisionedClusterStatus, 'readyNodes' | 'reviewAt' | 'outage' | 'repairs'> {
  const { state, nodes, action, retryDigest, kubeconfigRenewsAt } = result;
  const repaired = asRepair(action)?.machines.filter(({ phase }) => phase === 'Joined') ?? [];
  const times = [...state.repairs, ...repaired.map(() => state.now)].map((time) =>
    timestamp(new Date(time)),
  );
  const renewals = state.machines.flatMap(({ renewsAt }) => (renewsAt ? Date.parse(renewsAt) : []));
  const reviews = [
    kubeconfigRenewsAt,
    ...renewals,
    ...state.machines.map(givenUpAt),
    ...state.targets.map(({ setback }) => setback && Date.parse(setback.retryAt)),
    ...recheckTimes(result),
    spotRecheckTime(state),
  ];
  return {
    readyNodes: nodes.filter(isReady).length,
    reviewAt: nextReviewAt(reviews, state.now),
    outage: outageAfter(state, action),
    repairs: times.length > 0 ? { retry: retryDigest, times } : undefined,
  };
}

/** When a certificate needs renewal, or a failed change of the credentials another attempt. In milliseconds since the epoch. */
export function credentialsDueAt(
  { renewsAt, error }: CredentialsStatus = {},
  now: number,
): number | undefined {
  if (error) return now + RECHECK_MS.blocked;
  return renewsAt ? Date.parse(renewsAt) : undefined;
}

/** For each unhealthy machine whose Node is nevertheless Ready, the time at which it became unhealthy. */
export const unhealthyButReadySince = (
  { machines }: ObservedState,
  nodes: readonly Node[],
): number[] =>
  machines.flatMap((machine) => {
    const node = nodeOf(machine, nodes);
    return machine.unhealthySince && node && isReady(node)
      ? [Date.parse(machine.unhealthySince)]
      : [];
  });

function recheckTimes({ state, nodes, action }: CheckResult): number[] {
  const blocker = blockerOf(action);
  if (!blocker) return [];
  if (blocker.until === undefined) return [state.now + RECHECK_MS.blocked];
  const mayRecoverUnseen =
    blocker.reason === 'Degraded' && unhealthyButReadySince(state, nodes).length > 0;
  return [blocker.until, ...(mayRecoverUnseen ? [state.now + RECHECK_MS.unhealthyButReady] : [])];
}

function spotRecheckTime({ machines, targets, now }: ObservedState): number | undefined {
  const mayBeShuttingDown = machines.some(
    (machine) =>
      targetFor(targets, machine).isSpot &&
      machine.unhealthySince &&
      Date.parse(machine.unhealthySince) > now - SPOT_SHUTDOWN_MS,
  );
  return mayBeShuttingDown ? now + RECHECK_MS.unhealthyButReady : undefined;
}

/** An outage without `endedAt` is still going on. One that has ended is kept until the cluster is well again. */
function outageAfter(
  { outageEndedAt }: ObservedState,
  action: Action | undefined,
): ProvisionedClusterStatus['outage'] {
  if (blockerOf(action)?.reason === 'TooManyUnhealthy') return {};
  return action && outageEndedAt ? { endedAt: timestamp(new Date(outageEndedAt)) } : undefined;
}

/** The first of `times` that had not passed at the health check. Status keeps whole seconds, so it is rounded up. */
export function nextReviewAt(times: (number | undefined)[], checkedAt: number): string | undefined {
  const coming = times
    .filter((time) => time !== undefined)
    .filter((time) => time > checkedAt - 1000);
  if (coming.length === 0) return undefined;
  return timestamp(new Date(Math.ceil(Math.min(...coming) / 1000) * 1000));
}
