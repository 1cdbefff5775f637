import { cloudAccounts, type CloudAccount } from '../../../src/api/cloud-account.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
  type ProvisionedClusterStatus,
} from '../../../src/api/provisioned-cluster.ts';
import {
  atVersion,
  blueprintOf,
  type Blueprint,
} from '../../../src/clusters/blueprint/blueprint.ts';
import { versionsOf } from '../../../src/clusters/maintenance/machines.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import { oldestOf } from '../../../src/common/versions.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { Provider } from '../../providers/contract.ts';
import { platforms } from '../../providers/index.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';

const MAX_LAST_ERROR_LENGTH = 1000;

/**
 * One step's view of a cluster, with the means to work on it. The step works at one Kubernetes version:
 * that of its machine, or else of the oldest master. Until the cluster is built, that is `spec.version`.
 */
export interface ClusterScope extends Blueprint {
  /**
   * Not the stored object: `atVersion` has set `spec.version` and the images to the step's version.
   * For the version that the user asks for, read `stored.cluster`.
   */
  cluster: ProvisionedCluster;
  /** Not the stored object: `spec.images` starts with the image that the cluster names for the step's version, if any. */
  account: CloudAccount;
  hub: KubeClient;
  /** The cluster and the account exactly as the hub has them. */
  stored: Blueprint;
  provider: Provider;
  signal: AbortSignal;
  /** Merges fields into the cluster's status, if the precondition still holds. Returns the new status. */
  recordStatus: (
    change: (status: ProvisionedClusterStatus) => ProvisionedClusterStatus,
  ) => Promise<ProvisionedClusterStatus>;
}

export interface ScopeOptions {
  /** Steps of one cluster that name the same lease never overlap. */
  lease?: string;
  /** The machine that the step works on. */
  machine?: string;
}

/** Runs one step for a ProvisionedCluster. An error that Temporal will retry is shown in `status.lastError` meanwhile. */
export async function withClusterScope<T>(
  { hub, platformClients }: ClusterDependencies,
  precondition: Precondition,
  work: (scope: ClusterScope) => Promise<T>,
  { lease, machine }: ScopeOptions = {},
): Promise<T> {
  const read = (): Promise<ProvisionedCluster> =>
    getIfCurrent(hub, provisionedClusterLifecycle, precondition);
  const recordStatus: ClusterScope['recordStatus'] = async (change) => {
    const { after } = await updateStatus(hub, provisionedClusters, read, ({ status = {} }) => ({
      ...status,
      ...change(status),
    }));
    return after.status ?? {};
  };
  const run = async (signal: AbortSignal): Promise<T> => {
    const cluster = await read();
    const stored = blueprintOf(cluster, await fetchAccount(hub, cluster), platforms);
    const atStepVersion = isBuilt(cluster)
      ? atVersion(stored, stepVersionOf(cluster, machine))
      : stored;
    return platformClients.withProvider({ hub, ...atStepVersion, signal }, (provider) =>
      work({ hub, ...atStepVersion, stored, provider, signal, recordStatus }),
    );
  };
  try {
    if (!lease) return await run(cancellation());
    const { spec } = await read();
    return await withLease(hub, `${spec.id}-${lease}`, cancellation(), run);
  } catch (error) {
    const isFinal =
      error instanceof Stalled || error instanceof Superseded || cancellation().aborted;
    if (!isFinal) {
      const lastError = truncate(messageOf(error), MAX_LAST_ERROR_LENGTH);
      // If the hub is what failed, this write fails too, and must not hide the first error.
      await recordStatus(() => ({ lastError })).catch(() => undefined);
    }
    throw error;
  }
}

const stepVersionOf = (
  { spec, status: { machines = [] } = {} }: ProvisionedCluster,
  machineName: string | undefined,
): string =>
  machines.find(({ name }) => name === machineName)?.version ??
  oldestOf(versionsOf(machines, 'master')) ??
  spec.version;

export async function fetchAccount(
  hub: KubeClient,
  { metadata, spec }: ProvisionedCluster,
): Promise<CloudAccount> {
  const account = await hub.get(cloudAccounts, { name: spec.accountName });
  if (account) return account;
  throw new Stalled(
    'AccountNotFound',
    `cluster ${metadata.name} was built with CloudAccount ${spec.accountName}, which has been deleted; an administrator must create the account again`,
  );
}
