import { lifecycles, memberKinds } from '../../../activities/lifecycle-registry.ts';
import type { LifecycleKind } from '../../../temporal/contract.ts';
import type { Run } from '../../../temporal/run-steps.ts';
import type { Application } from '../../api/application.ts';
import { BACKED_UP } from '../../api/backups.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { Cluster } from '../../api/cluster.ts';
import type { Distribution } from '../../api/distribution.ts';
import type { Peering } from '../../api/peering.ts';
import type { Machine } from '../../api/provisioned-cluster.ts';
import { findCondition, type Report } from '../../api/status.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { wholeObjectRulesByKind } from '../approval/whole-objects.ts';
import { NO_WORKFLOW } from '../controls/annotate.ts';
import { copyRow } from '../delivery/rollout-status.ts';
import { sourceRows, sourceSummaryOf } from '../delivery/source-view.ts';
import { describeTarget } from '../hub/targets.ts';
import { credentialRows } from '../peering/peer.ts';
import { formatElapsed, formatTime, joinPresent, table, type Row } from '../terminal/output.ts';
import type { View } from '../terminal/show.ts';
import type { ObjectStatus } from './object.ts';
import { poolRows } from './pools.ts';

const STEP_MARKS = { running: '…', done: '✓', failed: '✗', cancelled: '-' };

/** The kinds whose `status.phase` says more than their conditions do. */
const WITH_PHASES: LifecycleKind[] = [
  'ClusterClaim',
  'ClusterUpdateClaim',
  'Application',
  'FleetUpgrade',
];

export function objectView(status: ObjectStatus): View {
  const data = dataOf(status);
  const { clusters = {}, copies = [], refusals = [], machines = [], upgrades = [] } = data;
  const { snapshot, backups, expiresAt, lastError } = data;
  const sections = [
    summarize(status, data),
    data.request && `Asks to ${data.request.summary}\n${data.request.diff.replace(/^.*\n/, '')}`,
    section('Source', sourceRows(data.source)),
    section('Approvals', data.approvals.map(approvalRow)),
    section(
      'Clusters',
      Object.entries(clusters).map(([name, each]) => [
        name,
        each.status,
        each.reason,
        each.message,
      ]),
    ),
    section(
      'Clusters',
      copies.map((group) => copyRow(group)),
    ),
    section(
      'Refused',
      refusals.map(({ cluster, reason, message }) => [cluster, reason, message]),
    ),
    section('Pools', status.provisioned ? poolRows(status.provisioned) : []),
    section('Machines', machines.map(machineRow)),
    backups && `Backups\n  ${backups.message}`,
    snapshot &&
      `Snapshot of etcd\n  ${snapshot.version} at ${formatTime(snapshot.time)}, in ${snapshot.place}`,
    expiresAt && `The cluster expires and will be deleted at ${formatTime(expiresAt)}`,
    section(
      'Clusters',
      upgrades.map((row) => [row.stage, row.cluster, row.state, row.version, row.message ?? '']),
    ),
    section('Kubeconfigs on the consumer', credentialRows(peeringStatusOf(status))),
    ...status.runs.map((run) =>
      section(`Steps of ${run.workflowId} (${run.status.toLowerCase()})`, run.steps.map(stepRow)),
    ),
    status.unreachableTemporal &&
      `Steps are not shown, because Temporal does not answer at ${status.unreachableTemporal}; check TEMPORAL_ADDRESS, or run "slipway doctor"`,
    section(
      'Events',
      status.events.map(({ time, reason, message }) => [formatTime(time), reason, message]),
    ),
    lastError && `Last error\n  ${lastError}`,
  ];
  return { data, text: joinPresent(sections, '\n\n') };
}

const peeringStatusOf = ({ target, object }: ObjectStatus): Peering['status'] =>
  target.kind.kind === 'Peering' ? (object as Peering).status : undefined;

/** The output of `-o json`. Scripts rely on its field names. */
function dataOf(status: ObjectStatus) {
  const { target, object, provisioned } = status;
  const { kind } = target.kind;
  const report = lastReportOf(lifecycles[kind], object);
  const application = kind === 'Application' ? (object as Application).status : undefined;
  const peering = peeringStatusOf(status);
  return {
    kind,
    ...target.key,
    state: report?.state,
    phase: WITH_PHASES.includes(kind)
      ? (object as ClusterClaim).status?.phase
      : (object as Cluster).status?.state,
    reason: report?.reason,
    message: report?.message,
    isCurrent: object.status?.observedGeneration === object.metadata.generation,
    request: requestOf(status),
    approvals: status.approvals.map(({ metadata, spec: { summary, decision } }) => ({
      name: metadata.name,
      summary,
      decision,
    })),
    lastError: lastErrorOf(status, report),
    clusters: kind === 'Distribution' ? (object as Distribution).status?.conditions : undefined,
    source: kind === 'Distribution' ? sourceSummaryOf(object as Distribution) : undefined,
    copies: application?.copies,
    refusals: application?.placement?.refusals,
    pools: provisioned?.status?.pools,
    machines: provisioned?.status?.machines,
    snapshot: provisioned?.status?.snapshot,
    backups: backupsOf(status),
    expiresAt: provisioned?.status?.expiresAt,
    upgrades: status.upgrades,
    credential: peering?.kubeconfigSecret && {
      kubeconfigSecret: peering.kubeconfigSecret,
      expiresAt: peering.expiresAt,
    },
    slices: peering?.slices,
    runs: status.runs,
    events: status.events,
  };
}

function backupsOf({ provisioned }: ObjectStatus) {
  const { conditions, backups } = provisioned?.status ?? {};
  const condition = findCondition(conditions, BACKED_UP);
  if (!condition) return undefined;
  const { latest, nextAt, lastError } = backups ?? {};
  const { status, reason } = condition;
  // While the newest backup is recent, the condition does not mention that later attempts fail.
  const message = joinPresent([condition.message, status === 'True' && lastError?.message], '; ');
  return { reason, message, latest, nextAt, lastError };
}

/** What a claim or an update claim asks for. */
function requestOf({
  target,
  object,
}: ObjectStatus): { summary: string; diff: string } | undefined {
  const rules =
    target.kind.kind === 'Cluster' ? undefined : wholeObjectRulesByKind.get(target.kind);
  return rules && { summary: rules.requestOf(object).summary, diff: rules.diffOf(object) };
}

const approvalRow = ({
  summary,
  decision,
}: ReturnType<typeof dataOf>['approvals'][number]): Row => [
  summary,
  decision ? `${decision.answer} by ${decision.by}` : 'Undecided',
  decision?.recordedAt ? formatTime(decision.recordedAt) : '',
  decision?.reason ?? '',
];

function lastErrorOf({ provisioned, runs }: ObjectStatus, report?: Report): string | undefined {
  if (report?.state === 'Stalled') return report.message;
  if (provisioned?.status?.lastError) return provisioned.status.lastError;
  if (report?.state === 'Ready') return undefined;
  return runs.flatMap(({ steps }) => steps).findLast(({ error }) => error)?.error;
}

function summarize(
  { target, object }: ObjectStatus,
  { state, phase, message, isCurrent }: ReturnType<typeof dataOf>,
): string {
  const name = describeTarget(target);
  if (!state) {
    if (lifecycles[target.kind.kind].isIgnored?.(object)) return `${name} ${NO_WORKFLOW}`;
    const inMember = memberKinds.includes(target.kind)
      ? ', and that its Cluster has spec.peering.enabled'
      : '';
    return `${name} has no status yet; check that the worker and the watcher are running${inMember}`;
  }
  const words = [
    phase,
    state === 'Progressing' && phase ? undefined : state,
    object.metadata.deletionTimestamp && 'being deleted',
    !isCurrent && 'as of an earlier generation',
  ];
  const line = `${name}: ${joinPresent(words, ', ')}`;
  // The message of a stalled object is shown under "Last error" instead.
  return state === 'Stalled' ? line : `${line}\n  ${message}`;
}

const section = (title: string, rows: Row[]): string =>
  rows.length > 0 ? `${title}\n${table(rows, '  ')}` : '';

const machineRow = (machine: Machine): Row => [
  machine.name,
  machine.unhealthySince ? `${machine.phase}, unhealthy` : machine.phase,
  machine.version,
  machine.address,
  machine.providerID,
];

function stepRow({ state, summary, startedAt, finishedAt }: Run['steps'][number]): Row {
  const elapsed =
    finishedAt && finishedAt !== startedAt
      ? formatElapsed(Date.parse(finishedAt) - Date.parse(startedAt))
      : '';
  return [formatTime(startedAt), `${STEP_MARKS[state]} ${summary}`, elapsed];
}
