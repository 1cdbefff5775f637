import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { annotations } from '../../api/names.ts';
import { isPaused, type ManagedObject } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import { annotateTarget, newRequest, type ManagedKind } from './annotate.ts';

/** Reasons that only a decision or an edit can change. */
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

export async function retry(text: string, options: HubOptions): Promise<void> {
  const { target, before } = await annotateTarget(text, options, {
    [annotations.retry]: newRequest(),
  });
  print(`${describeTarget(target)} ${describeRetry(target.kind, before)}`);
}

export function describeRetry({ kind }: ManagedKind, object: ManagedObject): string {
  if (isPaused(object)) return 'is paused; it will be tried again after "slipway resume"';
  const report = lastReportOf(lifecycles[kind], object);
  const isFailedUpdateClaim =
    kind === 'ClusterUpdateClaim' && (object as ClusterUpdateClaim).status?.phase === 'Error';
  if (report && (NOTHING_TO_RETRY.includes(report.reason) || isFailedUpdateClaim)) {
    return `has nothing to retry. ${report.message}`;
  }
  return 'will be tried again';
}

export async function pause(text: string, options: HubOptions): Promise<void> {
  const { target, before } = await annotateTarget(text, options, { [annotations.paused]: 'true' });
  let outcome = isPaused(before) ? 'is already paused' : 'paused';
  if (target.kind.kind === 'ClusterClaim') {
    const { spec, status } = before as ClusterClaim;
    if (status?.clusterId) {
      outcome += `. This does not pause its cluster; for that, run "slipway pause provisionedcluster/${spec.clusterName}"`;
    }
  }
  print(`${describeTarget(target)} ${outcome}`);
}

export async function resume(text: string, options: HubOptions): Promise<void> {
  const { target, before } = await annotateTarget(text, options, { [annotations.paused]: null });
  print(`${describeTarget(target)} ${isPaused(before) ? 'resumed' : 'was not paused'}`);
}
