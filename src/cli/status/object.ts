import { workflowIdOf } from '../../../temporal/contract.ts';
import { fetchLatestRun, type Run } from '../../../temporal/run-steps.ts';
import { approvals, SUBJECT_KINDS, type Approval } from '../../api/approval.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { fetchBoundCluster } from '../../clusters/claims/bound-cluster.ts';
import { events } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { byTimeOfDecision, isAbout, selectionOf } from '../../runtime/approvals/objects.ts';
import type { ManagedObject } from '../../runtime/lifecycle.ts';
import type { ManagedKind } from '../controls/annotate.ts';
import { fetchTarget, type Target } from '../hub/targets.ts';
import { openTemporal } from '../hub/temporal.ts';
import { fetchUpgradeRows, type UpgradeRow } from './upgrade.ts';

const EVENTS_SHOWN = 15;
const APPROVALS_SHOWN = 5;

/** Everything that is known about one object. */
export interface ObjectStatus {
  target: Target<ManagedKind>;
  object: ManagedObject;
  /** The object itself, or the cluster that a claim has built or an update claim is changing. */
  provisioned?: ProvisionedCluster;
  runs: Run[];
  /** Temporal's address, if Temporal did not answer. */
  unreachableTemporal?: string;
  events: { time: string; reason?: string; message?: string }[];
  approvals: Approval[];
  upgrades?: UpgradeRow[];
}

/** Reads the object and its Events from the hub, and the steps of its last run from Temporal. */
export async function fetchObjectStatus(
  hub: KubeClient,
  target: Target<ManagedKind>,
): Promise<ObjectStatus> {
  const object = await fetchTarget(hub, target);
  const { kind } = target.kind;
  const claimed = await fetchClaimedCluster(hub, object).catch(ignoring(403));
  // The id for an object in a member includes that member's name, which only the status records.
  const workflowIds = [object.status?.workflowId ?? workflowIdOf({ kind, ...target.key })];
  if (claimed) workflowIds.push(workflowIdOf({ ...claimed.metadata, kind: 'ProvisionedCluster' }));
  const [runs, recentEvents, recentApprovals, upgrades] = await Promise.all([
    fetchRuns(hub, workflowIds),
    fetchEvents(hub, object),
    fetchApprovals(hub, kind, object),
    kind === 'FleetUpgrade' ? fetchUpgradeRows(hub, object as FleetUpgrade) : undefined,
  ]);
  const provisioned = kind === 'ProvisionedCluster' ? (object as ProvisionedCluster) : claimed;
  return {
    target,
    object,
    provisioned,
    ...runs,
    events: recentEvents,
    approvals: recentApprovals,
    upgrades,
  };
}

async function fetchClaimedCluster(
  hub: KubeClient,
  object: ManagedObject,
): Promise<ProvisionedCluster | undefined> {
  if (object.kind === 'ClusterClaim') return fetchBoundCluster(object as ClusterClaim, hub);
  const { kind, metadata, spec, status } = object as ClusterUpdateClaim;
  if (kind !== 'ClusterUpdateClaim' || !status?.appliedAt) return undefined;
  return hub.get(provisionedClusters, { ...metadata, name: spec.clusterName });
}

/** Requesters often have no access to Temporal, so a failure here is not an error. */
async function fetchRuns(
  hub: KubeClient,
  workflowIds: string[],
): Promise<Pick<ObjectStatus, 'runs' | 'unreachableTemporal'>> {
  const { temporal, location, close } = await openTemporal(hub);
  try {
    const runs = await Promise.all(workflowIds.map((id) => fetchLatestRun(temporal, id)));
    return { runs: runs.filter((run) => run !== undefined) };
  } catch {
    return { runs: [], unreachableTemporal: location };
  } finally {
    await close();
  }
}

async function fetchApprovals(
  hub: KubeClient,
  kind: string,
  object: ManagedObject,
): Promise<Approval[]> {
  if (!SUBJECT_KINDS.some((each) => each === kind)) return [];
  const found = await hub
    .list(approvals, selectionOf({ ...object.metadata, kind }))
    .catch(ignoring(403));
  return (found ?? [])
    .filter((approval) => isAbout(approval, kind, object))
    .sort(byTimeOfDecision)
    .slice(-APPROVALS_SHOWN);
}

async function fetchEvents(
  hub: KubeClient,
  { metadata }: ManagedObject,
): Promise<ObjectStatus['events']> {
  const selection = {
    // Events about a cluster-scoped object are kept in the default namespace.
    namespace: metadata.namespace ?? 'default',
    fieldSelector: `involvedObject.uid=${metadata.uid}`,
  };
  const found = (await hub.list(events, selection).catch(ignoring(403))) ?? [];
  return found
    .slice(-EVENTS_SHOWN)
    .map(({ lastTimestamp = '', reason, message }) => ({ time: lastTimestamp, reason, message }));
}
