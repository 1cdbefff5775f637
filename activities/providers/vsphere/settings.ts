import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import type { VsphereAccount } from '../../../src/api/vsphere-account.ts';
import { isListedImage } from '../../../src/clusters/blueprint/images.ts';
import type { AddressRanges, MachineSize } from '../../../src/clusters/platform.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { normalizeThumbprint } from './vcenter/thumbprint.ts';

export const VSPHERE_BLOCK = 'spec.providerVsphereSpec';
export const DEFAULT_DISK_GIB = 20;

type WithVsphereBlock = Pick<ClaimSpec, 'providerVsphereSpec'>;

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
    cpus: block.vcenterCpuNum ?? 2,
    memoryMiB: block.vcenterMemSize ?? 4096,
    diskGiB: block.vcenterDiskSize,
  };
}

/** Masters and workers have the same size. A clone gets every disk of its template, however large. */
export function vsphereSizeOf(spec: WithVsphereBlock, account: CloudAccount): MachineSize {
  const { cpus, memoryMiB, diskGiB = DEFAULT_DISK_GIB } = vsphereSettings(spec);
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
