import { cloudAccounts } from '../../api/cloud-account.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../api/cluster-update-claim.ts';
import { clusters } from '../../api/cluster.ts';
import {
  annotations,
  clusterSecretName,
  registeredName,
  SYSTEM_NAMESPACE,
} from '../../api/names.ts';
import {
  provisionedClusters,
  type MachineRole,
  type ProvisionedCluster,
} from '../../api/provisioned-cluster.ts';
import { reportFromConditions, timestamp, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { CLUSTER_KEY_NAMES } from '../../pki/cluster-pki.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { observe } from '../../runtime/observation.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { predates } from '../../runtime/restore.ts';
import { accountVersion } from '../accounts/account-inputs.ts';
import { shapeOf, type Blueprint } from '../blueprint/blueprint.ts';
import { imagesFor } from '../blueprint/claim.ts';

export interface ProvisionedClusterInputs {
  provider: ProvisionedCluster['spec']['provider'];
  accountVersion?: string;
  /** A retry of the claim is a retry of its cluster. */
  claimRetry?: string;
  /** So is one of the update claim that changed it last. */
  updateRetry?: string;
  isDetached?: true;
  /** It was deleted past the admission policy, as it can be while that is not installed. */
  isUnconfirmed?: true;
}

/** Once true, someone may have workloads on it, and only a confirmed deletion removes it. */
export const isBuilt = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.builtAt] !== undefined;

/** Whether its record comes from a backup, and has not been found to match the cluster. */
export function isRestored(cluster: ProvisionedCluster): boolean {
  const { metadata, status: { restore, observedUID, checkedAt } = {} } = cluster;
  if (restore) return true;
  return observedUID
    ? observedUID !== metadata.uid
    : predates(checkedAt ?? metadata.annotations?.[annotations.builtAt], cluster);
}

/** Whether it stalled for want of its keys or its Cluster, which have since been restored. */
export async function hasGotWhatItLacked(
  { metadata, spec, status }: ProvisionedCluster,
  hub: ObjectReader,
): Promise<boolean> {
  const { reason } = reportFromConditions(status?.conditions) ?? {};
  if (reason === 'ClusterNotRestored') {
    const name = registeredName(metadata.name, metadata.namespace);
    return (await hub.get(clusters, { name })) !== undefined;
  }
  if (reason !== 'KeysLost') return false;
  const keys = await Promise.all(
    CLUSTER_KEY_NAMES.map((part) =>
      hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name: clusterSecretName(spec, part) }),
    ),
  );
  return keys.every(Boolean);
}

export const isDetached = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.detach] === metadata.name;

const isUnconfirmed = (cluster: ProvisionedCluster): boolean =>
  cluster.metadata.deletionTimestamp !== undefined &&
  !isDetached(cluster) &&
  cluster.metadata.annotations?.[annotations.confirmDelete] !== cluster.metadata.name;

function expiryOf({ metadata, spec }: ProvisionedCluster): number | undefined {
  const builtAt = metadata.annotations?.[annotations.builtAt];
  return builtAt && spec.lifetimeSeconds
    ? Date.parse(builtAt) + spec.lifetimeSeconds * 1000
    : undefined;
}

export const isExpired = (cluster: ProvisionedCluster): boolean =>
  (expiryOf(cluster) ?? Infinity) <= Date.now();

const EXPIRY_GRACE_MS = 3_600_000;

/**
 * Whether its recorded expiry passed long ago, unseen. A hub that is restored from a snapshot of etcd
 * keeps its UIDs, so nothing else shows that the lifetime may have been extended since.
 */
export function hasMissedExpiry(cluster: ProvisionedCluster): boolean {
  const { expiresAt = '', checkedAt = '' } = cluster.status ?? {};
  const isLongAgo = Date.parse(expiresAt) < Date.now() - EXPIRY_GRACE_MS;
  return isExpired(cluster) && isLongAgo && checkedAt < expiresAt;
}

export const shapeDigestOf = (cluster: ProvisionedCluster, role: MachineRole): string =>
  digest(shapeOf(cluster, role)).slice(0, 10);

export const shapeDigestsOf = (cluster: ProvisionedCluster): Record<MachineRole, string> => ({
  master: shapeDigestOf(cluster, 'master'),
  worker: shapeDigestOf(cluster, 'worker'),
});

/** While it stays the same so does the image, though a name with `*` may have a newer match. A retry changes it. */
export async function imageChoiceOf(
  { cluster, account }: Blueprint,
  hub: ObjectReader,
): Promise<string> {
  const { spec } = cluster;
  const entry = imagesFor(spec, account).find(({ version }) => version === spec.version);
  const retries = Object.values(await retriesOf(cluster, hub)).filter(Boolean);
  return digest([spec.version, entry, ...retries]);
}

export async function retriesOf(
  { metadata, spec }: ProvisionedCluster,
  hub: ObjectReader,
): Promise<Record<'own' | 'claim' | 'update', string | undefined>> {
  const { namespace, annotations: noted = {} } = metadata;
  const updatedBy = noted[annotations.updatedBy]?.split('/')[0];
  const [claim, update] = await Promise.all([
    hub.get(clusterClaims, { namespace, name: spec.claim.name }),
    updatedBy ? hub.get(clusterUpdateClaims, { namespace, name: updatedBy }) : undefined,
  ]);
  return {
    own: noted[annotations.retry],
    claim: claim?.metadata.annotations?.[annotations.retry],
    update: update?.metadata.annotations?.[annotations.retry],
  };
}

export const provisionedClusterLifecycle: Lifecycle<
  ProvisionedCluster,
  ProvisionedClusterInputs,
  never
> = {
  kind: provisionedClusters,
  finalizers: ['slipway.dev/teardown'],
  approval: (cluster) => (isDetached(cluster) ? 'detached' : undefined),

  async readInputs(cluster, hub) {
    const { spec } = cluster;
    const account = await hub.get(cloudAccounts, { name: spec.accountName });
    const retries = await retriesOf(cluster, hub);
    return {
      provider: spec.provider,
      accountVersion: account && (await accountVersion(account, spec, hub)),
      claimRetry: retries.claim,
      updateRetry: retries.update,
      isDetached: isDetached(cluster) || undefined,
      isUnconfirmed: isUnconfirmed(cluster) || undefined,
    };
  },

  /** Dates and the monitor's count of Ready nodes wake it, so that a healthy cluster keeps no run open. */
  async findDrift(cluster, { hub }) {
    const { metadata, status: { phase, checkedAt, readyNodes, reviewAt, zones } = {} } = cluster;
    if (await hasGotWhatItLacked(cluster, hub)) return 'restored';
    if (!isBuilt(cluster) || phase === 'Progressing') return undefined;
    // A machine's zone must be on record before the machine is lost.
    const isUnsurveyed = !checkedAt || (readyNodes !== undefined && !zones);
    const isDue = isExpired(cluster) || isUnsurveyed || Date.parse(reviewAt ?? '') <= Date.now();
    const { status: probed } =
      (await hub.get(clusters, { name: registeredName(metadata.name, metadata.namespace) })) ?? {};
    const isNewer =
      probed?.state === 'Offline' ||
      Date.parse(probed?.lastKeepAliveTime ?? '') > Date.parse(checkedAt ?? '') + 1000;
    const ready = probed?.state === 'Offline' ? undefined : probed?.readyNodeCount;
    if (!isDue && !(isNewer && ready !== readyNodes)) return undefined;
    // A stalled object is signalled once for each text, so the hour brings another try.
    return [checkedAt, isExpired(cluster), ready, new Date().getUTCHours()].join();
  },

  toStatus(cluster, report) {
    const { status } = cluster;
    const expiry = expiryOf(cluster);
    return {
      ...status,
      phase: report.state,
      lastError: undefined,
      expiresAt: expiry ? timestamp(new Date(expiry)) : undefined,
    };
  },
};

const CATCHING_UP: Report = {
  state: 'Progressing',
  reason: 'Starting',
  message: 'Starting on the change',
};

/** What the cluster says of its present spec, and since its last retry. */
export async function currentReportOf(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
): Promise<Report> {
  const { metadata, status } = cluster;
  const report =
    status?.observedGeneration === metadata.generation
      ? reportFromConditions(status?.conditions)
      : undefined;
  if (report?.state !== 'Stalled') return report ?? CATCHING_UP;
  const { inputsDigest: inputs } = await observe(provisionedClusterLifecycle, cluster, hub);
  return inputs === status?.observedInputs ? report : CATCHING_UP;
}
