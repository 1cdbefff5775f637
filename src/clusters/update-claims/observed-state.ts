// Reads the objects that concern an update claim at its present stage. The watcher takes its inputs
// from the result (inputs.ts), and the step "Check the claim" decides on it (check.ts).
import { cloudAccounts, type CloudAccount } from '../../api/cloud-account.ts';
import { clusterUpdateClaims, type ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { clusters } from '../../api/cluster.ts';
import { annotations, isOpenTo, registeredName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { changedKeys } from '../accounts/allowed-labels.ts';
import { fetchDefaultSizes, type DefaultSizes } from '../accounts/auto-approval.ts';
import { leftoverMachinesOf, limitFor, type SizeChange } from '../accounts/limits.ts';
import { decisionOnUpdateClaim } from '../approval/decision.ts';
import { blueprintOf, type Blueprint } from '../blueprint/blueprint.ts';
import { administratorsLabelsOn } from '../blueprint/labels.ts';
import type { Platforms } from '../platform.ts';
import { fetchCurrentReport } from '../provisioned/current-report.ts';
import { changedBy } from '../dimensions.ts';
import { fetchPoolPlan, type PoolPlan } from './pool-plan.ts';

export interface ClusterWithReport {
  cluster: ProvisionedCluster;
  /** What the cluster reports about its current spec. */
  report: Report;
}

/** A claim that waits for an approval or for its turn. */
export interface PendingUpdate extends ClusterWithReport {
  stage: 'Undecided' | 'Approved';
  /** Absent if the cluster's CloudAccount has been deleted. */
  blueprint?: Blueprint;
  /** The namespace's other clusters, if the account limits the namespace. */
  neighbours: ProvisionedCluster[];
  /** Empty unless the account approves requests of the namespace automatically. */
  defaultSizes: DefaultSizes;
  /** The labels that the claim would change, and to which an administrator has given other values on the Cluster. */
  heldLabels?: string[];
  /** Present if the claim changes pools. */
  poolPlan?: PoolPlan;
  /** The cluster's other approved claims that wait for their turn, sorted by name. */
  queue: ClusterUpdateClaim[];
}

export type ObservedUpdate =
  | { stage: 'Completed' | 'Rejected' | 'Error' | 'ClusterDeleting' }
  /** `isRegistered`: the namespace may use a Cluster of that name, which Slipway did not build. */
  | { stage: 'ClusterMissing'; isRegistered: boolean }
  /** `target` is absent if the cluster has been deleted since. */
  | { stage: 'Applied'; target?: ClusterWithReport }
  | PendingUpdate;

/** The value of the cluster's `updated-by` annotation, which is written together with the change. */
export const updatedByValueOf = ({ metadata }: ClusterUpdateClaim): string =>
  `${metadata.name}/${metadata.uid}`;

export const isLastChangeOf = (claim: ClusterUpdateClaim, cluster: ProvisionedCluster): boolean =>
  cluster.metadata.annotations?.[annotations.updatedBy] === updatedByValueOf(claim);

export const isRecordedAsApplied = ({ status }: ClusterUpdateClaim): boolean =>
  status?.appliedAt !== undefined;

/** Claims go in the order of `status.approvedAt`, and then by name. A claim that has no such time yet goes last. */
export function hasEarlierTurn(a: ClusterUpdateClaim, b: ClusterUpdateClaim): boolean {
  const turnOf = ({ status }: ClusterUpdateClaim): number =>
    status?.approvedAt ? Date.parse(status.approvedAt) : Infinity;
  return turnOf(a) === turnOf(b) ? a.metadata.name < b.metadata.name : turnOf(a) < turnOf(b);
}

export function sizeChangeOf(
  claim: ClusterUpdateClaim,
  { cluster, neighbours }: PendingUpdate,
  account: CloudAccount,
): SizeChange {
  const {
    metadata: { namespace, name },
    spec,
  } = cluster;
  const to = changedBy(claim, spec);
  const leftover = leftoverMachinesOf(cluster, account, to);
  return { account, namespace, name, from: spec, to, leftover, neighbours };
}

export const fetchClusterToUpdate = (
  { metadata, spec }: ClusterUpdateClaim,
  hub: ObjectReader,
): Promise<ProvisionedCluster | undefined> =>
  hub.get(provisionedClusters, { namespace: metadata.namespace, name: spec.clusterName });

export async function observeUpdate(
  claim: ClusterUpdateClaim,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<ObservedUpdate> {
  if (claim.status?.completedAt) return { stage: 'Completed' };
  const cluster = await fetchClusterToUpdate(claim, hub);
  if (isRecordedAsApplied(claim) || (cluster && isLastChangeOf(claim, cluster))) {
    if (!cluster || cluster.metadata.deletionTimestamp) return { stage: 'Applied' };
    const report = await fetchCurrentReport(cluster, hub, platforms);
    return { stage: 'Applied', target: { cluster, report } };
  }
  const decision = decisionOnUpdateClaim(claim);
  if (decision === 'Rejected') return { stage: 'Rejected' };
  if (!cluster) return { stage: 'ClusterMissing', isRegistered: await findRegistered(claim, hub) };
  if (cluster.metadata.deletionTimestamp) return { stage: 'ClusterDeleting' };
  if (decision === 'Error') return { stage: 'Error' };

  const { namespace, name } = cluster.metadata;
  const account = await hub.get(cloudAccounts, { name: cluster.spec.accountName });
  const isLimited = account && limitFor(account, namespace);
  const inNamespace = isLimited ? await hub.list(provisionedClusters, { namespace }) : [];
  const blueprint = account && blueprintOf(cluster, account, platforms);
  return {
    stage: decision,
    cluster,
    report: await fetchCurrentReport(cluster, hub, platforms),
    blueprint,
    defaultSizes: blueprint ? await fetchDefaultSizes({ ...blueprint, namespace }, hub) : {},
    neighbours: inNamespace.filter(({ metadata }) => metadata.name !== name),
    heldLabels: blueprint && (await fetchHeldLabels(claim, blueprint, hub)),
    poolPlan: blueprint && (await fetchPoolPlan(claim, blueprint, hub)),
    queue: decision === 'Approved' ? await fetchQueue(claim, hub) : [],
  };
}

async function fetchHeldLabels(
  { metadata, spec: { clusterName, updatedClusterLabels: asked } }: ClusterUpdateClaim,
  blueprint: Blueprint,
  hub: ObjectReader,
): Promise<string[] | undefined> {
  if (!asked) return undefined;
  const member = await hub.get(clusters, { name: registeredName(clusterName, metadata.namespace) });
  const held = administratorsLabelsOn(member, blueprint);
  return changedKeys(blueprint.cluster.spec.clusterLabels, asked).filter(
    (key) => Object.hasOwn(held, key) && Object.hasOwn(asked, key) && held[key] !== asked[key],
  );
}

async function findRegistered(
  { metadata: { namespace }, spec: { clusterName } }: ClusterUpdateClaim,
  hub: ObjectReader,
): Promise<boolean> {
  for (const name of [clusterName, registeredName(clusterName, namespace)]) {
    const spec = (await hub.get(clusters, { name }))?.spec;
    if (spec && !spec.ownerNamespace && isOpenTo(namespace, spec.allowedNamespaces)) return true;
  }
  return false;
}

async function fetchQueue(
  { metadata, spec }: ClusterUpdateClaim,
  hub: ObjectReader,
): Promise<ClusterUpdateClaim[]> {
  const claims = await hub.list(clusterUpdateClaims, { namespace: metadata.namespace });
  return claims
    .filter((other) => other.spec.clusterName === spec.clusterName)
    .filter((other) => other.metadata.name !== metadata.name)
    .filter((other) => decisionOnUpdateClaim(other) === 'Approved')
    .filter((other) => !isRecordedAsApplied(other) && !isPaused(other))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}
