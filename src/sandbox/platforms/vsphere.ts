import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { Vcenter } from '../../../activities/providers/vsphere/vcenter/client.ts';
import { ref } from '../../../activities/providers/vsphere/vcenter/shapes.ts';
import type { Ref } from '../../../activities/providers/vsphere/vcenter/soap.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import { createAuthority, issueCertificate } from '../../pki/certificates.ts';
import type { SandboxFolder } from '../folder.ts';
import { Processes } from '../processes/processes.ts';
import { createAccount, imageName, VERSIONS } from './accounts.ts';

export const VCENTER_LOGIN = { username: 'sandbox', password: 'sandbox-vcenter-password' };

/** These exist in the inventory that the simulator starts with. */
const PLACEMENT = { datacenter: 'DC0', datastore: 'LocalDS_0', resourcePool: 'DC0_C0/Resources' };
const ZONES = [
  { name: 'zone-a', resourcePool: PLACEMENT.resourcePool },
  { name: 'zone-b', resourcePool: 'DC0_H0/Resources' },
];

export const vcenterOf = ({ info }: SandboxFolder): Vcenter =>
  new Vcenter({ ...required(info.vsphere, "the vCenter simulator's address"), ...VCENTER_LOGIN });

export const findInInventory = (vcenter: Vcenter, inventoryPath: string): Promise<Ref> =>
  vcenter.call('FindByInventoryPath', 'searchIndex', { inventoryPath }, ref);

/** Starts govmomi's simulator, with a template for each version. */
export async function startVsphere(
  folder: SandboxFolder,
  command: string,
  server: string,
): Promise<void> {
  const authority = await createAuthority('vcenter-ca');
  const { cert, key } = await issueCertificate(authority, {
    commonName: 'vcenter',
    hosts: ['127.0.0.1'],
  });
  folder.info = {
    ...folder.info,
    vsphere: { server, thumbprint: new X509Certificate(cert).fingerprint256 },
  };
  const options = {
    l: server,
    ...VCENTER_LOGIN,
    tlscert: folder.write('state/vsphere/tls.crt', cert),
    tlskey: folder.write('state/vsphere/tls.key', key),
  };
  const processes = new Processes(folder);
  await processes.start('vsphere', {
    command,
    args: Object.entries(options).map(([flag, value]) => `-${flag}=${value}`),
    env: { TMPDIR: folder.path('state/vsphere') },
  });
  const vcenter = vcenterOf(folder);
  await processes.untilReady('vsphere', () => findInInventory(vcenter, PLACEMENT.datacenter));
  const [source, vms, pool] = await Promise.all([
    findInInventory(vcenter, 'DC0/vm/DC0_H0_VM0'),
    findInInventory(vcenter, 'DC0/vm'),
    findInInventory(vcenter, `DC0/host/${PLACEMENT.resourcePool}`),
  ]);
  for (const name of VERSIONS.map(imageName)) {
    await vcenter.run('CloneVM_Task', source, {
      folder: vms,
      name,
      spec: { location: { pool }, template: false, powerOn: false },
    });
    await vcenter.call(
      'MarkAsTemplate',
      await findInInventory(vcenter, `DC0/vm/${name}`),
      {},
      z.unknown(),
    );
  }
  await vcenter.logout();
}

export const createVsphereAccount = (folder: SandboxFolder, hub: KubeClient): Promise<void> =>
  createAccount(folder, hub, {
    name: 'vsphere',
    credentials: VCENTER_LOGIN,
    spec: {
      provider: 'vSphere',
      registration: { cloudArea: 'private' },
      vsphere: { ...folder.info.vsphere, ...PLACEMENT, zones: ZONES },
    },
  });
