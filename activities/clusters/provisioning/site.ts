import { cloudAccounts, type CloudAccount } from '../../../src/api/cloud-account.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import {
  atVersion,
  blueprintOf,
  type Blueprint,
} from '../../../src/clusters/blueprint/blueprint.ts';
import type { Platform } from '../../../src/clusters/blueprint/platform.ts';
import { versionsOf } from '../../../src/clusters/maintenance/observed-state.ts';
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

type Status = NonNullable<ProvisionedCluster['status']>;

/** A cluster as it stands right now, with the means to work on it. */
export interface Site {
  hub: KubeClient;
  /** Once it is built, these two read as they do for the version of the step's machine, or else of its masters. */
  cluster: ProvisionedCluster;
  account: CloudAccount;
  /** The same two, as they are stored. */
  stored: Blueprint;
  platform: Platform;
  provider: Provider;
  signal: AbortSignal;
  /** Changes the cluster's status, provided that the precondition still stands. Returns the new status. */
  record: (change: (status: Status) => Status) => Promise<Status>;
}

/**
 * Runs one step for a ProvisionedCluster. Steps that name the same `part` never overlap, and an
 * error that will be retried is shown in status meanwhile.
 */
export async function atSite<T>(
  { hub, providers }: ClusterDependencies,
  precondition: Precondition,
  work: (site: Site) => Promise<T>,
  part?: string,
): Promise<T> {
  const read = (): Promise<ProvisionedCluster> =>
    getIfCurrent(hub, provisionedClusterLifecycle, precondition);
  const record: Site['record'] = async (change) => {
    const { after } = await updateStatus(hub, provisionedClusters, read, ({ status = {} }) => ({
      ...status,
      ...change(status),
    }));
    return after.status ?? {};
  };
  const enter = async (signal: AbortSignal): Promise<T> => {
    const cluster = await read();
    const stored = blueprintOf(cluster, await accountOf(hub, cluster), platforms);
    const blueprint = isBuilt(cluster) ? atVersion(stored, versionFor(cluster, part)) : stored;
    return providers.withProvider({ hub, ...blueprint, signal }, (provider) =>
      work({ hub, ...blueprint, stored, provider, signal, record }),
    );
  };
  try {
    if (!part) return await enter(cancellation());
    return await withLease(hub, `${(await read()).spec.id}-${part}`, cancellation(), enter);
  } catch (error) {
    const willBeRetried = !(
      error instanceof Stalled ||
      error instanceof Superseded ||
      cancellation().aborted
    );
    if (willBeRetried) {
      await record(() => ({ lastError: truncate(messageOf(error), 1000) })).catch(() => undefined);
    }
    throw error;
  }
}

const versionFor = (
  { spec, status: { machines = [] } = {} }: ProvisionedCluster,
  part?: string,
): string =>
  machines.find(({ name }) => name === part)?.version ??
  oldestOf(versionsOf(machines, 'master')) ??
  spec.version;

export async function accountOf(
  hub: KubeClient,
  { metadata, spec }: ProvisionedCluster,
): Promise<CloudAccount> {
  const account = await hub.get(cloudAccounts, { name: spec.accountName });
  if (account) return account;
  throw new Stalled(
    'AccountNotFound',
    `cluster ${metadata.name} lives in CloudAccount ${spec.accountName}, which was deleted; an administrator must create it again`,
  );
}
