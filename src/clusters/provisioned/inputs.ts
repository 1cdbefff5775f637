import { cloudAccounts } from '../../api/cloud-account.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { readAccountVersion } from '../accounts/account-inputs.ts';
import { blueprintOf } from '../blueprint/blueprint.ts';
import type { Platforms } from '../platform.ts';
import { fetchRetries } from './retries.ts';
import { isDeletionUnconfirmed, isDetached } from './state.ts';

export interface ProvisionedClusterInputs {
  /** `Platform.networkName`, for the wording of status and of the steps' summaries. */
  networkName?: string;
  /** Changes with the CloudAccount and with the objects that it refers to. Absent if the account is gone. */
  accountVersion?: string;
  /** The names of the account's add-ons that have a source, if any. Each is fetched in a step of its own. */
  sourceAddons?: string[];
  /** The retry annotation of the cluster's ClusterClaim. */
  claimRetry?: string;
  /** The retry annotation of the ClusterUpdateClaim that changed the cluster last. */
  updateRetry?: string;
  isDetached: boolean;
  isDeletionUnconfirmed: boolean;
}

export async function readProvisionedClusterInputs(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<ProvisionedClusterInputs> {
  const { spec } = cluster;
  const account = await hub.get(cloudAccounts, { name: spec.accountName });
  const retries = await fetchRetries(cluster, hub);
  const withSource = account?.spec.addons?.filter(({ source }) => source) ?? [];
  return {
    networkName: platforms[spec.provider].networkName,
    accountVersion:
      account && (await readAccountVersion(blueprintOf(cluster, account, platforms), hub)),
    sourceAddons: withSource.length > 0 ? withSource.map(({ name }) => name) : undefined,
    claimRetry: retries.claim,
    updateRetry: retries.update,
    isDetached: isDetached(cluster),
    isDeletionUnconfirmed: isDeletionUnconfirmed(cluster),
  };
}
