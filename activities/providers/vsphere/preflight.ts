import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { addressTaken } from './api-address.ts';
import { diskSizeKiB, fetchHardware } from './hardware.ts';
import { chooseHost, locate, locateTemplate } from './inventory.ts';
import { findVms } from './marks.ts';
import type { VsphereSession } from './session.ts';
import { VSPHERE_BLOCK } from './settings.ts';
import { many, ref } from './vcenter/shapes.ts';

export async function preflight(vsphere: VsphereSession): Promise<string> {
  await checkThumbprint(vsphere);
  const image = templateOf(vsphere);
  await checkLaunch(vsphere, image);
  await checkNoVmHasAddress(vsphere);
  return image;
}

export const templateOf = ({ cluster, account }: VsphereSession): string =>
  cluster.spec.providerVsphereSpec?.vcenterTemplate ||
  (chooseImage(account, cluster.spec.version).name ?? '');

/** Finds all that a clone needs. */
export async function checkLaunch(vsphere: VsphereSession, image: string): Promise<void> {
  const { settings } = vsphere;
  diskSizeKiB(vsphere, await fetchHardware(vsphere, await locateTemplate(vsphere, image)), image);
  await locate(vsphere, 'folder', settings.folder);
  const datastore = await locate(vsphere, 'datastore', settings.datastore);
  const pool = await locate(vsphere, 'resource pool', settings.resourcePool);
  await chooseHost(vsphere, { datastore, pool }, 0);
  await locate(vsphere, 'network', settings.network);
}

/** Only here: a claim is frozen, and a renewed certificate must not lock its cluster in. */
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
