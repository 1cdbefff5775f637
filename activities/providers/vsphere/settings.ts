import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import type { VsphereAccount } from '../../../src/api/vsphere-account.ts';
import { isListedImage } from '../../../src/clusters/blueprint/images.ts';
import type { AddressRanges, MachineSize } from '../../../src/clusters/platform.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { normalizeThumbprint } from './vcenter/thumbprint.ts';

export const VSPHERE_BLOCK = 'spec.providerVsphereSpec';
export const DEFAULT_DISK_GIB = 20;

type WithVsphereBlock = Pick<ClaimSpec, 'providerVsphereSpec' | 'workerPools'>;

/**
 * The vSphere block with its defaults. An empty string means unset, as in the original API. A claim
 * whose address, datacenter, datastore or resource pool stays empty is refused.
 */
export function vsphereSettings({ providerVsphereSpec: block = {} }: WithVsphereBlock) {
  return {
    podCIDR: block.podCidr ?? '10.0.0.0/16',
    thumbprint: block.vcenterThumbprint ? normalizeThumbprint(block.vcenterThumbprint) : undefined,
    apiAddress: block.vcenterKcpIp ?? '',
    datacenter: block.vcenterDataCenter ?? '',
    datastore: block.vcenterDataStore ?? '',
    resourcePool: block.vcenterResourcePool ?? '',
    folder: block.vcenterFolder || 'vm',
    network: block.vcenterNetwork || 'VM Network',
  };
}

export interface VmSize {
  cpus: number;
  memoryMiB: number;
  /** If unset, the template's disk decides. */
  diskGiB?: number;
  /** The field that sets `diskGiB`, for messages. */
  diskField: string;
}

export function vmSizeOf(spec: WithVsphereBlock, group: MachineGroup): VmSize {
  const { providerVsphereSpec: block = {} } = spec;
  const own = group.role === 'master' ? block.masterSize : poolOf(spec, group)?.vsphere;
  const ownField = group.pool
    ? `vsphere.diskGiB of pool ${group.pool}`
    : `${VSPHERE_BLOCK}.masterSize.diskGiB`;
  return {
    cpus: own?.cpus ?? block.vcenterCpuNum ?? 2,
    memoryMiB: own?.memoryMiB ?? block.vcenterMemSize ?? 4096,
    diskGiB: own?.diskGiB ?? block.vcenterDiskSize,
    diskField: own?.diskGiB ? ownField : `${VSPHERE_BLOCK}.vcenterDiskSize`,
  };
}

/** A clone gets every disk of its template, however large. */
export function vsphereSizeOf(
  spec: WithVsphereBlock,
  group: MachineGroup,
  account: CloudAccount,
): MachineSize {
  const { cpus, memoryMiB, diskGiB = DEFAULT_DISK_GIB } = vmSizeOf(spec, group);
  const template = spec.providerVsphereSpec?.vcenterTemplate;
  return {
    cpus,
    memory: `${memoryMiB}Mi`,
    disk: `${diskGiB}Gi`,
    unsizedImages: template && !isListedImage(account, template) ? [`template ${template}`] : [],
  };
}

/** The hub requires both fields on vSphere, but the account may have been created again on another platform. */
export function vsphereAccountOf({
  metadata,
  spec,
}: CloudAccount): VsphereAccount & { secretName: string } {
  const { vsphere, credentialsSecretRef } = spec;
  if (vsphere && credentialsSecretRef) return { ...vsphere, secretName: credentialsSecretRef.name };
  throw new Stalled(
    'AccountNotFound',
    `CloudAccount ${metadata.name} is not on vSphere, where its clusters live; an administrator must create it again`,
  );
}

export const vsphereRangesOf = (spec: ClaimSpec, account: CloudAccount): AddressRanges => ({
  podCIDR: vsphereSettings(spec).podCIDR,
  serviceCIDR: vsphereAccountOf(account).serviceCIDR,
});
