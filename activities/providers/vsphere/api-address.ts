// A claim chooses its API server's virtual address, so two clusters could ask for the same address.
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { API_PORT } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { keyText } from '../../../src/kube/objects.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { ProviderInput } from '../contract.ts';
import { isInPool, networkAddressesOf, poolsOf } from './address-pools.ts';
import { VSPHERE_BLOCK, vsphereSettings } from './settings.ts';

/** Every vCenter counts where addresses are concerned, because the hub must reach all clusters. */
export const listVsphereClusters = async (hub: ObjectReader): Promise<ProvisionedCluster[]> =>
  (await hub.list(provisionedClusters)).filter(({ spec }) => spec.provider === 'vSphere');

const hasMachineAt = ({ status }: ProvisionedCluster, address: string): boolean =>
  status?.machines?.some((machine) => machine.address === address) ?? false;

/** The clusters that have this address, as their virtual address or as a machine's, sorted by name. */
export async function listAddressHolders(
  hub: ObjectReader,
  address: string,
): Promise<ProvisionedCluster[]> {
  return (await listVsphereClusters(hub))
    .filter(
      (each) => vsphereSettings(each.spec).apiAddress === address || hasMachineAt(each, address),
    )
    .toSorted((a, b) => (keyText(a.metadata) < keyText(b.metadata) ? -1 : 1));
}

/** The accounts whose pools would give this address to a machine, or use it as a gateway or a DNS server. */
export const listAccountsUsing = async (hub: ObjectReader, address: string): Promise<string[]> =>
  (await hub.list(cloudAccounts))
    .filter((account) =>
      poolsOf(account).some(
        (pool) => isInPool(pool, address) || networkAddressesOf(pool).includes(address),
      ),
    )
    .map(({ metadata }) => metadata.name)
    .toSorted();

export function addressTaken(address: string, holder: string, alternative?: string): Stalled {
  const message = `${holder} has the address ${address}; choose another ${VSPHERE_BLOCK}.vcenterKcpIp`;
  return new Stalled('AddressTaken', alternative ? `${message}, or ${alternative}` : message);
}

const rankOf = ({ metadata, spec }: ProvisionedCluster): string =>
  `${metadata.creationTimestamp} ${spec.id}`;

/** Two claims can pass the checks for one address at the same moment. At most one gets past this step. */
export async function reserveApiAddress({ hub, cluster }: ProviderInput): Promise<string> {
  const { apiAddress } = vsphereSettings(cluster.spec);
  const hasLost = (await listAddressHolders(hub, apiAddress))
    .filter(({ spec }) => spec.id !== cluster.spec.id)
    .some((other) => other.status?.endpoint || rankOf(other) < rankOf(cluster));
  if (hasLost && !cluster.status?.endpoint) throw addressTaken(apiAddress, 'another cluster');
  return `${apiAddress}:${API_PORT}`;
}
