// A claim chooses its API server's virtual address, so two clusters could ask for the same address.
import { API_PORT } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { keyText } from '../../../src/kube/objects.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { ProviderInput } from '../contract.ts';
import { VSPHERE_BLOCK, vsphereSettings } from './settings.ts';

/** The clusters with this address, sorted by name. Every vCenter counts, because the hub must reach them all. */
export async function listAddressHolders(
  hub: ObjectReader,
  address: string,
): Promise<ProvisionedCluster[]> {
  return (await hub.list(provisionedClusters))
    .filter(({ spec }) => spec.provider === 'vSphere')
    .filter(({ spec }) => vsphereSettings(spec).apiAddress === address)
    .toSorted((a, b) => (keyText(a.metadata) < keyText(b.metadata) ? -1 : 1));
}

export function addressTaken(address: string, holder: string, alternative?: string): Stalled {
  const message = `${holder} has the address ${address}; choose another ${VSPHERE_BLOCK}.vcenterKcpIp`;
  return new Stalled('AddressTaken', alternative ? `${message}, or ${alternative}` : message);
}

const rankOf = ({ metadata, spec }: ProvisionedCluster): string =>
  `${metadata.creationTimestamp} ${spec.id}`;

/** Two claims can pass the checks for one address at the same moment. At most one gets past this step. */
export async function reserveAddress({ hub, cluster }: ProviderInput): Promise<string> {
  const { apiAddress } = vsphereSettings(cluster.spec);
  const hasLost = (await listAddressHolders(hub, apiAddress))
    .filter(({ spec }) => spec.id !== cluster.spec.id)
    .some((other) => other.status?.endpoint || rankOf(other) < rankOf(cluster));
  if (hasLost && !cluster.status?.endpoint) throw addressTaken(apiAddress, 'another cluster');
  return `${apiAddress}:${API_PORT}`;
}
