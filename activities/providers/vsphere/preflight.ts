import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { addressTaken } from './api-address.ts';
import { chooseDiskSizeKiB, fetchHardware } from './hardware.ts';
import { chooseHost } from './hosts.ts';
import { locate, locateTemplate } from './inventory.ts';
import { findVms } from './marks.ts';
import type { VsphereSession } from './session.ts';
import { VSPHERE_BLOCK } from './settings.ts';
import { checkPoolHasRoom } from './static-addresses.ts';
import { many, ref } from './vcenter/shapes.ts';

/** If a worker can be placed, so can a master. */
const ANY_WORKER = { name: 'worker-0', role: 'worker' } as const;

export async function preflight(vsphere: VsphereSession): Promise<string> {
  await checkThumbprint(vsphere);
  const image = templateOf(vsphere);
  await checkLaunch(vsphere, image);
  await checkNoVmHasAddress(vsphere);
  await checkPoolHasRoom(vsphere);
  return image;
}

export const templateOf = ({ cluster: { spec }, account }: VsphereSession): string =>
  spec.providerVsphereSpec?.vcenterTemplate ||
  required(chooseImage(account, spec.version).name, `the name of the image for ${spec.version}`);

/** Stalls unless everything that a clone needs exists, and the template fits on the disk. */
export async function checkLaunch(vsphere: VsphereSession, image: string): Promise<void> {
  const { settings } = vsphere;
  const template = await locateTemplate(vsphere, image);
  chooseDiskSizeKiB(vsphere, await fetchHardware(vsphere, template), image);
  await locate(vsphere, 'folder', settings.folder);
  const datastore = await locate(vsphere, 'datastore', settings.datastore);
  const pool = await locate(vsphere, 'resource pool', settings.resourcePool);
  const network = await locate(vsphere, 'network', settings.network);
  await chooseHost(vsphere, { datastore, pool, network }, ANY_WORKER);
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
