import { z } from 'zod';
import {
  GUESTINFO,
  UNSEAL_FILE,
} from '../../../../activities/providers/vsphere/sealed-boot-data.ts';
import type { Vcenter } from '../../../../activities/providers/vsphere/vcenter/client.ts';
import {
  toExtraConfig,
  extraConfigShape,
} from '../../../../activities/providers/vsphere/vcenter/extra-config.ts';
import type { Ref } from '../../../../activities/providers/vsphere/vcenter/soap.ts';
import { minorOf } from '../../../common/versions.ts';
import { fromBase64 } from '../../../kube/builtin.ts';
import { parseDocuments } from '../../../kube/yaml.ts';
import { readBootData } from '../boot-data.ts';
import type { SimulatedMachine } from '../machine.ts';
import { guestKeyOf, unseal } from './vsphere-guest.ts';

/** The VMs that the simulator starts with. */
const BUILT_IN = /^DC0_/;

const listing = z.object({
  name: z.string(),
  'runtime.powerState': z.string(),
  'config.uuid': z.string(),
});

const kubeVip = z.object({
  spec: z.object({
    containers: z.tuple([
      z.object({ env: z.array(z.object({ name: z.string(), value: z.string() })) }),
    ]),
    volumes: z.array(z.object({ hostPath: z.object({ path: z.string() }) })),
  }),
});

const staticNetwork = z.object({
  network: z.object({
    ethernets: z.record(z.string(), z.object({ addresses: z.array(z.string()) })),
  }),
});

function staticAddressIn(metadata: string): string | undefined {
  const { data } = staticNetwork.safeParse(parseDocuments(metadata, 'guestinfo.metadata')[0]);
  return Object.values(data?.network.ethernets ?? {})[0]?.addresses[0]?.replace(/\/.*/, '');
}

/** Lists the VMs that are powered on. */
export function vsphereMachines(vcenter: Vcenter): () => Promise<SimulatedMachine[]> {
  function toMachine(vm: Ref, uuid: string): SimulatedMachine {
    const number = Number(vm.id.replaceAll(/\D/g, ''));
    let address = `198.19.${(number >> 8) & 255}.${number & 255}`;
    const readExtraConfig = async (): Promise<Partial<Record<string, string>>> =>
      (await vcenter.read(vm, z.object({ 'config.extraConfig': extraConfigShape })))[
        'config.extraConfig'
      ];
    let bootedWith: string | undefined;
    async function bootData(): Promise<string | undefined> {
      const guest = await readExtraConfig();
      if (
        !guest['guestinfo.userdata'] ||
        guest['guestinfo.userdata.encoding'] !== 'base64' ||
        !guest['guestinfo.metadata']
      ) {
        throw new Error("cloud-init cannot read the VM's guestinfo");
      }
      address = staticAddressIn(fromBase64(guest['guestinfo.metadata'])) ?? address;
      if (!guest[GUESTINFO.publicKey]) {
        // This is how the simulator is told what the guest's tools would report.
        const reported = {
          'SET.guest.ipAddress': address,
          [GUESTINFO.publicKey]: guestKeyOf(uuid),
        };
        await vcenter.run('ReconfigVM_Task', vm, {
          spec: { extraConfig: toExtraConfig(reported) },
        });
      }
      const [userData, sealed] = [
        fromBase64(guest['guestinfo.userdata']),
        guest[GUESTINFO.bootData],
      ];
      if (!userData.includes(UNSEAL_FILE)) bootedWith = userData;
      else if (sealed) bootedWith = unseal(uuid, sealed);
      return bootedWith;
    }
    return {
      id: uuid,
      providerID: `vsphere://${uuid}`,
      // A static address is known once the boot data has been read.
      get address() {
        return address;
      },
      // A VM that Slipway did not clone has no such note, and boots with the cluster's version.
      image: async () => (await readExtraConfig())['slipway.template'] ?? '',
      bootData,
      async isBehind(endpoint) {
        const text = bootedWith ?? (await bootData());
        return text !== undefined && holdsAddress(text, endpoint);
      },
    };
  }

  return async () =>
    (await vcenter.list('VirtualMachine', listing))
      .filter((vm) => vm['runtime.powerState'] === 'poweredOn' && !BUILT_IN.test(vm.name))
      .map((vm) => toMachine(vm.ref, vm['config.uuid']));
}

/** Whether kube-vip would come up with this address. During `kubeadm init`, only super-admin.conf has the rights that it needs. */
function holdsAddress(userData: string, endpoint: string): boolean {
  const { files, kubeadm } = readBootData(userData);
  const path = '/etc/kubernetes/manifests/kube-vip.yaml';
  const manifest = files.get(path);
  const pod = manifest && kubeVip.safeParse(parseDocuments(manifest, path)[0]).data?.spec;
  if (!pod) return false;
  const env = Object.fromEntries(pod.containers[0].env.map(({ name, value }) => [name, value]));
  const needsSuperAdmin =
    kubeadm.kind === 'InitConfiguration' && minorOf(kubeadm.kubernetesVersion) >= 29;
  const kubeconfig = `/etc/kubernetes/${needsSuperAdmin ? 'super-admin' : 'admin'}.conf`;
  return (
    `${env.address}:${env.port}` === endpoint &&
    pod.volumes.some(({ hostPath }) => hostPath.path === kubeconfig)
  );
}
