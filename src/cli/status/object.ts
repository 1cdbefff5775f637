import { lifecycles, memberKinds } from '../../../activities/lifecycle-registry.ts';
import { connect, disconnect } from '../../../temporal/connection.ts';
import { workflowIdOf, type LifecycleKind } from '../../../temporal/contract.ts';
import { fetchLatestRun, type Run } from '../../../temporal/run-steps.ts';
import { temporalSettings } from '../../../temporal/settings.ts';
import type { Application } from '../../api/application.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { Cluster } from '../../api/cluster.ts';
import type { Distribution } from '../../api/distribution.ts';
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import type { Peering } from '../../api/peering.ts';
import {
  provisionedClusters,
  type Machine,
  type ProvisionedCluster,
} from '../../api/provisioned-cluster.ts';
import { boundCluster } from '../../clusters/claims/lifecycle.ts';
import { events } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import type { ManagedObject } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { copyRow } from '../delivery/rollout-status.ts';
import { describeTarget, fetchTarget, type Target } from '../hub/targets.ts';
import { credentialRows } from '../peering/peer.ts';
import { clock, duration, NO_WORKFLOW, table, type View } from '../terminal/output.ts';
import { upgradeRows } from './upgrade.ts';

const MARKS = { running: '…', done: '✓', failed: '✗', cancelled: '-' };
const EVENTS_SHOWN = 15;
const WITH_PHASES: LifecycleKind[] = [
  'ClusterClaim',
  'ClusterUpdateClaim',
  'Application',
  'FleetUpgrade',
];

/** One object: what the hub says of it, and the steps that Temporal has recorded. */
export async function objectView(
  hub: KubeClient,
  target: Target<Kind<ManagedObject, LifecycleKind>>,
): Promise<View> {
  const object = await fetchTarget(hub, target);
  const { kind } = target.kind;
  const built = await clusterBehind(object, hub).catch(ignoring(403));
  const provisioned = kind === 'ProvisionedCluster' ? (object as ProvisionedCluster) : built;
  const workflowIds = [
    // Only the status of an object in a member says what the hub calls that member.
    object.status?.workflowId ?? workflowIdOf({ kind, ...target.key }),
    ...(built ? [workflowIdOf({ ...built.metadata, kind: 'ProvisionedCluster' })] : []),
  ];
  const [{ runs, unreachable }, happenings] = await Promise.all([
    readRuns(workflowIds),
    readEvents(hub, object),
  ]);

  const report = lastReportOf(lifecycles[kind], object);
  const application = kind === 'Application' ? (object as Application).status : undefined;
  const peering = kind === 'Peering' ? (object as Peering).status : undefined;
  const lastFailed = runs.flatMap(({ steps }) => steps).findLast(({ error }) => error);
  const data = {
    kind,
    ...target.key,
    state: report?.state,
    phase: WITH_PHASES.includes(kind)
      ? (object as ClusterClaim).status?.phase
      : (object as Cluster).status?.state,
    reason: report?.reason,
    message: report?.message,
    isCurrent: object.status?.observedGeneration === object.metadata.generation,
    lastError:
      report?.state === 'Stalled'
        ? report.message
        : (provisioned?.status?.lastError ??
          (report?.state === 'Ready' ? undefined : lastFailed?.error)),
    clusters: kind === 'Distribution' ? (object as Distribution).status?.conditions : undefined,
    copies: application?.copies,
    refusals: application?.placement?.refusals,
    machines: provisioned?.status?.machines,
    snapshot: provisioned?.status?.snapshot,
    expiresAt: provisioned?.status?.expiresAt,
    upgrades: kind === 'FleetUpgrade' ? await upgradeRows(hub, object as FleetUpgrade) : undefined,
    credential: peering?.kubeconfigSecret && {
      kubeconfigSecret: peering.kubeconfigSecret,
      expiresAt: peering.expiresAt,
    },
    slices: peering?.slices,
    runs,
    events: happenings,
  };

  // When it has stalled, the message is the last error, and is shown as that.
  const now = report?.state === 'Stalled' ? '' : `\n  ${report?.message}`;
  const notes = [
    object.metadata.deletionTimestamp && 'being deleted',
    !data.isCurrent && 'as of an earlier generation',
  ];
  const standing = [
    data.phase,
    report?.state === 'Progressing' && data.phase ? undefined : report?.state,
    ...notes,
  ];
  const summary = report
    ? standing.filter(Boolean).join(', ') + now
    : lifecycles[kind].isIgnored?.(object)
      ? NO_WORKFLOW
      : `not looked at yet; are the worker and the watcher running${memberKinds.includes(target.kind) ? ', and is spec.peering.enabled set on its Cluster' : ''}?`;
  const sections = [
    `${describeTarget(target)}: ${summary}`,
    titled(
      'Clusters',
      Object.entries(data.clusters ?? {}).map(([name, { status, reason, message }]) => [
        name,
        status,
        reason,
        message,
      ]),
    ),
    titled('Clusters', (data.copies ?? []).map(copyRow)),
    titled(
      'Refused',
      (data.refusals ?? []).map(({ cluster, reason, message }) => [cluster, reason, message]),
    ),
    titled('Machines', (data.machines ?? []).map(machineRow)),
    data.snapshot &&
      `Snapshot of etcd\n  ${data.snapshot.version} at ${clock(data.snapshot.time)}, in ${data.snapshot.place}`,
    data.expiresAt && `It is deleted at ${clock(data.expiresAt)}`,
    titled(
      'Clusters',
      (data.upgrades ?? []).map(({ stage, cluster, state, version, message = '' }) => [
        stage,
        cluster,
        state,
        version,
        message,
      ]),
    ),
    titled('Kubeconfigs on the consumer', credentialRows(peering)),
    ...runs.map((run) =>
      titled(`Steps of ${run.workflowId} (${run.status.toLowerCase()})`, run.steps.map(stepRow)),
    ),
    unreachable &&
      `Steps are not shown: Temporal does not answer at ${unreachable} (TEMPORAL_ADDRESS)`,
    titled(
      'Events',
      happenings.map(({ time, reason, message }) => [clock(time), reason, message]),
    ),
    data.lastError && `Last error\n  ${data.lastError}`,
  ];
  return { data, text: sections.filter(Boolean).join('\n\n') };
}

/** The cluster that a claim has built, or that an update claim is changing. */
async function clusterBehind(
  object: ManagedObject,
  hub: KubeClient,
): Promise<ProvisionedCluster | undefined> {
  if (object.kind === 'ClusterClaim') return boundCluster(object as ClusterClaim, hub);
  const { kind, metadata, spec, status } = object as ClusterUpdateClaim;
  if (kind !== 'ClusterUpdateClaim' || !status?.appliedAt) return undefined;
  return hub.get(provisionedClusters, { ...metadata, name: spec.clusterName });
}

/** Requesters need not have access to Temporal, so its absence is no error. */
async function readRuns(workflowIds: string[]): Promise<{ runs: Run[]; unreachable?: string }> {
  const settings = temporalSettings(process.env);
  const temporal = connect(settings);
  try {
    const runs = await Promise.all(workflowIds.map((id) => fetchLatestRun(temporal, id)));
    return { runs: runs.filter((run) => run !== undefined) };
  } catch {
    return { runs: [], unreachable: settings.address };
  } finally {
    await disconnect(temporal);
  }
}

async function readEvents(
  hub: KubeClient,
  { metadata }: ManagedObject,
): Promise<{ time: string; reason?: string; message?: string }[]> {
  const selection = {
    namespace: metadata.namespace ?? 'default',
    fieldSelector: `involvedObject.uid=${metadata.uid}`,
  };
  const found = (await hub.list(events, selection).catch(ignoring(403))) ?? [];
  return found
    .slice(-EVENTS_SHOWN)
    .map(({ lastTimestamp = '', reason, message }) => ({ time: lastTimestamp, reason, message }));
}

const titled = (title: string, rows: (string | undefined)[][]): string =>
  rows.length > 0 ? `${title}\n${table(rows, '  ')}` : '';

const machineRow = ({
  name,
  phase,
  version,
  unhealthySince,
  address,
  providerID,
}: Machine): (string | undefined)[] => [
  name,
  unhealthySince ? `${phase}, unhealthy` : phase,
  version,
  address,
  providerID,
];

function stepRow({ state, summary, startedAt, finishedAt }: Run['steps'][number]): string[] {
  const took =
    finishedAt && finishedAt !== startedAt
      ? duration(Date.parse(finishedAt) - Date.parse(startedAt))
      : '';
  return [clock(startedAt), `${MARKS[state]} ${summary}`, took];
}
