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
import { reportFromConditions, timestamp } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { CLUSTER_KEY_NAMES } from '../../pki/cluster-pki.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { readAccountVersion } from '../accounts/account-inputs.ts';
import { blueprintOf, imagesFor, shapeOf, type Blueprint } from '../blueprint/blueprint.ts';
import type { Platform, Platforms } from '../blueprint/platform.ts';
import { expiryOf, isBuilt, isDetached, isExpired, isUnconfirmed } from './state.ts';

export interface ProvisionedClusterInputs {
  /** The platform's name for its network. Absent if it makes no network and no load balancer. */
  networkName?: string;
  accountVersion?: string;
  /** A retry of the claim is a retry of its cluster. */
  claimRetry?: string;
  /** So is one of the update claim that changed it last. */
  updateRetry?: string;
  isDetached?: true;
  /** It was deleted past the admission policy, as it can be while that is not installed. */
  isUnconfirmed?: true;
}

/** Whether it stalled for want of its keys or its Cluster, which have since been restored. */
export async function checkIfMissingObjectsArrived(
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

export const shapeDigestOf = (
  cluster: ProvisionedCluster,
  role: MachineRole,
  platform: Platform,
): string => digest(shapeOf(cluster, role, platform)).slice(0, 10);

export const shapeDigestsOf = (
  cluster: ProvisionedCluster,
  platform: Platform,
): Record<MachineRole, string> => ({
  master: shapeDigestOf(cluster, 'master', platform),
  worker: shapeDigestOf(cluster, 'worker', platform),
});

/** While it stays the same so does the image, though a name with `*` may have a newer match. A retry changes it. */
export async function fetchImageChoiceDigest(
  blueprint: Blueprint,
  hub: ObjectReader,
): Promise<string> {
  const { cluster } = blueprint;
  const { spec } = cluster;
  const entry = imagesFor(blueprint).find(({ version }) => version === spec.version);
  const retries = Object.values(await fetchRetries(cluster, hub)).filter(Boolean);
  return digest([spec.version, entry, ...retries]);
}

export async function fetchRetries(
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

export const createProvisionedClusterLifecycle = (
  platforms: Platforms,
): Lifecycle<ProvisionedCluster, ProvisionedClusterInputs, never> => ({
  kind: provisionedClusters,
  finalizers: ['slipway.dev/teardown'],
  approval: (cluster) => (isDetached(cluster) ? 'detached' : undefined),

  async readInputs(cluster, hub) {
    const { spec } = cluster;
    const account = await hub.get(cloudAccounts, { name: spec.accountName });
    const retries = await fetchRetries(cluster, hub);
    return {
      networkName: platforms[spec.provider].networkName,
      accountVersion:
        account && (await readAccountVersion(blueprintOf(cluster, account, platforms), hub)),
      claimRetry: retries.claim,
      updateRetry: retries.update,
      isDetached: isDetached(cluster) || undefined,
      isUnconfirmed: isUnconfirmed(cluster) || undefined,
    };
  },

  /** Dates and the monitor's count of Ready nodes wake it, so that a healthy cluster keeps no run open. */
  async findDrift(cluster, { hub }) {
    const { metadata, status: { phase, checkedAt, readyNodes, reviewAt, zones } = {} } = cluster;
    if (await checkIfMissingObjectsArrived(cluster, hub)) return 'restored';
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
});
