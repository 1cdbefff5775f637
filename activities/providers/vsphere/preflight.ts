import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { groupsOf, poolOf } from '../../../src/clusters/pools/groups.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import type { MachineIdentity } from '../contract.ts';
import { addressTaken } from './api-address.ts';
import { chooseDiskSizeKiB, fetchHardware } from './hardware.ts';
import { placeVm } from './hosts.ts';
import { locate, locateTemplate } from './inventory.ts';
import { findVms } from './marks.ts';
import type { VsphereSession } from './session.ts';
import { vmSizeOf, VSPHERE_BLOCK } from './settings.ts';
import { checkPoolHasRoom } from './static-addresses.ts';
import { many, ref } from './vcenter/shapes.ts';

/** A machine for each group in each of its zones. Their names matter only to the choice of a host. */
const samplesOf = ({ cluster: { spec } }: VsphereSession): MachineIdentity[] =>
  groupsOf(spec).flatMap((group) =>
    (poolOf(spec, group)?.zones ?? [undefined]).map((zone) => ({
      ...group,
      name: `${group.role}-0`,
      zone,
    })),
  );

export async function preflight(vsphere: VsphereSession): Promise<string> {
  await checkThumbprint(vsphere);
  const image = templateOf(vsphere);
  await checkLaunch(vsphere, samplesOf(vsphere), image);
  await checkNoVmHasAddress(vsphere);
  await checkPoolHasRoom(vsphere);
  return image;
}

export const templateOf = ({ cluster: { spec }, account }: VsphereSession): string =>
  spec.providerVsphereSpec?.vcenterTemplate ||
  required(chooseImage(account, spec.version).name, `the name of the image for ${spec.version}`);

/** Stalls unless everything that a clone needs exists, and the template fits on the disk. */
export async function checkLaunch(
  vsphere: VsphereSession,
  machines: MachineIdentity[],
  image: string,
): Promise<void> {
  const hardware = await fetchHardware(vsphere, await locateTemplate(vsphere, image));
  for (const machine of machines) {
    chooseDiskSizeKiB(vmSizeOf(vsphere.cluster.spec, machine), hardware, image);
  }
  await locate(vsphere, 'folder', vsphere.settings.folder);
  for (const machine of new Map(machines.map((each) => [each.zone, each])).values()) {
    // If a worker can be placed, so can a master.
    await placeVm(vsphere, { ...machine, role: 'worker' });
  }
}

/**
 * The claim's thumbprint is checked only before the build. An approved claim cannot be edited, so a
 * renewed certificate must not block its cluster.
 */
async function checkThumbprint({
  vcenter,
  access,
  settings: { thumbprint },
}: VsphereSession): Promise<void> {
  if (!thumbprint) return;
  const shown = await vcenter.connection.fetchThumbprints();
  if (shown.includes(thumbprint)) return;
  const alike = shown.find(({ length }) => length === thumbprint.length);
  throw new Stalled(
    'CertificateRefused',
    `the certificate of vCenter ${access.server} has the thumbprint ${alike}, not ${thumbprint}; correct ${VSPHERE_BLOCK}.vcenterThumbprint, or leave it out`,
  );
}

async function checkNoVmHasAddress(vsphere: VsphereSession): Promise<void> {
  const {
    vcenter,
    settings: { apiAddress },
  } = vsphere;
  const holders = await vcenter.call(
    'FindAllByIp',
    'searchIndex',
    { ip: apiAddress, vmSearch: true },
    many(ref),
  );
  if (holders.length === 0) return;
  const own = (await findVms(vsphere)).map((vm) => vm.ref.id);
  if (holders.some(({ id }) => !own.includes(id))) throw addressTaken(apiAddress, 'a VM');
}
