// These are writes to the hub rather than signals, so they fall under its RBAC and survive anything.
import { kindsWithLifecycle, lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { LifecycleKind } from '../../../temporal/contract.ts';
import { applications } from '../../api/application.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { Kind } from '../../api/kind.ts';
import { annotations } from '../../api/names.ts';
import { peerings } from '../../api/peering.ts';
import type { Report } from '../../api/status.ts';
import { isPaused, type ManagedObject } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget } from '../hub/targets.ts';
import { NO_WORKFLOW, say } from '../terminal/output.ts';

interface Steering {
  kinds?: Kind<ManagedObject, LifecycleKind>[];
  annotation: string;
  value: () => string | null;
  /** What to tell the user, given how the object stood. `cluster` is a claim's. */
  outcome: (before: {
    isPaused: boolean;
    report?: Report;
    cluster?: string;
    isRefused: boolean;
  }) => string;
}

/** Reasons that only a decision or an edit changes. */
const NOTHING_TO_RETRY = [
  'AwaitingApproval',
  'Rejected',
  'ClusterDeleted',
  'DeployDisabled',
  'Queued',
  'Completed',
  'Overtaken',
  'Upgraded',
];

const steer =
  ({ kinds = kindsWithLifecycle, annotation, value, outcome }: Steering) =>
  async (text: string, options: HubOptions): Promise<void> => {
    const { hub, namespace } = openHub(options);
    const target = parseTarget(text, kinds, namespace);
    const object = await fetchTarget(hub, target);
    const lifecycle = lifecycles[target.kind.kind];
    if (lifecycle.isIgnored?.(object)) {
      throw new Error(`${describeTarget(target)}: ${NO_WORKFLOW}`);
    }
    await hub.patch(target.kind, target.key, {
      metadata: { annotations: { [annotation]: value() } },
    });
    const report = lastReportOf(lifecycle, object);
    const { spec, status } = object as Partial<ClusterClaim>;
    const cluster = status?.clusterId && `provisionedcluster/${spec?.clusterName}`;
    const isRefused = target.kind.kind === 'ClusterUpdateClaim' && status?.phase === 'Error';
    say(
      `${describeTarget(target)} ${outcome({ isPaused: isPaused(object), report, cluster, isRefused })}`,
    );
  };

export const retry = steer({
  annotation: annotations.retry,
  value: () => new Date().toISOString(),
  outcome(before) {
    if (before.isPaused) return 'is paused; it will be tried again after "slipway resume"';
    const { reason = '', message } = before.report ?? {};
    return NOTHING_TO_RETRY.includes(reason) || before.isRefused
      ? `has nothing to retry. ${message}`
      : 'will be tried again';
  },
});

export const rebalance = steer({
  kinds: [applications],
  annotation: annotations.rebalance,
  value: () => new Date().toISOString(),
  outcome: () => 'will be placed as if it were new',
});

export const renew = steer({
  kinds: [peerings],
  annotation: annotations.renew,
  value: () => new Date().toISOString(),
  outcome: () => 'will get new certificates',
});

export const pause = steer({
  annotation: annotations.paused,
  value: () => 'true',
  outcome: ({ isPaused: wasPaused, cluster }) =>
    (wasPaused ? 'is paused already' : 'paused') +
    (cluster ? `. That does not hold its cluster; for that, run "slipway pause ${cluster}"` : ''),
});

export const resume = steer({
  annotation: annotations.paused,
  value: () => null,
  outcome: (before) => (before.isPaused ? 'resumed' : 'was not paused'),
});
