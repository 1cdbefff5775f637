import { X509Certificate } from 'node:crypto';
import { Agent, fetch } from 'undici';
import { z } from 'zod';
import { extraConfigShape } from '../../../activities/providers/vsphere/vcenter/extra-config.ts';
import { many, ref } from '../../../activities/providers/vsphere/vcenter/shapes.ts';
import { fromEnvelope, toEnvelope } from '../../../activities/providers/vsphere/vcenter/soap.ts';
import { findInInventory, vcenterOf } from '../../../src/sandbox/platforms/vsphere.ts';
import { loopbackIdentity, startGate } from '../sandbox/gate.ts';
import { folder } from '../sandbox/sandbox.ts';

export const hasVcenter = folder.info.clouds.includes('vsphere');
export const NO_VCENTER = 'the vCenter simulator could not be had';

export const needsVcenter = ({ skip }) => skip(!hasVcenter, NO_VCENTER);

export const vcenter = hasVcenter ? vcenterOf(folder) : undefined;
export const findInVcenter = (path) => findInInventory(vcenter, `DC0/${path}`);

const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });

export async function startVcenterGate() {
  const gate = await startGate({
    tls: true,
    read(_request, body) {
      const { name, content } = fromEnvelope(body);
      return { action: name, input: content };
    },
    send: ({ path, ...request }) =>
      fetch(`https://${folder.info.vsphere.server}${path}`, { ...request, dispatcher }),
  });
  return { ...gate, certificate: new X509Certificate((await loopbackIdentity()).cert) };
}

export const soapAnswer = (name, content, status = 200) =>
  new Response(toEnvelope(name, content), { status, headers: { 'content-type': 'text/xml' } });

export const soapFault = (type, more) =>
  soapAnswer(
    'Fault',
    {
      faultcode: 'ServerFaultCode',
      faultstring: 'Injected by a test.',
      detail: { [`${type}Fault`]: { $type: type, ...more } },
    },
    500,
  );

/** The answer to a read of one property. */
export const propertyAnswer = (obj, name, val) =>
  soapAnswer('RetrievePropertiesExResponse', {
    returnval: { objects: { obj, propSet: { name, val } } },
  });

export const createVmFolder = async (name) =>
  vcenter.call('CreateFolder', await findInVcenter('vm'), { name }, ref);

const vmShape = z.object({
  name: z.string(),
  parent: ref,
  resourcePool: ref.optional(),
  datastore: many(ref),
  'runtime.powerState': z.string(),
  'config.uuid': z.string(),
  'config.hardware.numCPU': z.coerce.number(),
  'config.hardware.memoryMB': z.coerce.number(),
  'config.hardware.device': many(z.any()),
  'config.extraConfig': extraConfigShape,
});

export const readVm = (vm) => vcenter.read(vm, vmShape);

/** The VMs that are directly in a folder, by name. */
export async function vmsIn(parent) {
  const all = await vcenter.list(
    'VirtualMachine',
    z.object({ name: z.string(), parent: ref }),
    parent,
  );
  return all
    .filter((vm) => vm.parent.id === parent.id)
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** Makes a VM as someone else would. */
export async function cloneVm(source, parent, name, config) {
  const location = { pool: await findInVcenter('host/DC0_C0/Resources') };
  await vcenter.run('CloneVM_Task', source, {
    folder: parent,
    name,
    spec: { location, template: false, config, powerOn: false },
  });
  return (await vmsIn(parent)).find((vm) => vm.name === name).ref;
}

export async function destroyVm(vm) {
  await vcenter.run('PowerOffVM_Task', vm, {}).catch(() => undefined);
  await vcenter.run('Destroy_Task', vm, {});
}
