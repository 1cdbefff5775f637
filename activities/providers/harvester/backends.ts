// Which masters the API server's load balancer sends connections to. Its health check only opens a
// port, so it would keep a master that has lost its member of etcd.
import { labels } from '../../../src/api/names.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { MACHINE_TYPE_LABEL, machineTypeOf } from './marks.ts';
import { loadBalancers, virtualMachines, vmInstances, type VirtualMachine } from './resources.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';
import type { VmRequest } from './vm-manifest.ts';
import { findVm } from './vms.ts';

const CHANGED_AT = 'slipway.dev/backends-changed-at';

type Master = Pick<VmRequest, 'name' | 'owner' | 'guest'>;

export async function leaveBalancer(harvester: HarvesterSession, master: Master): Promise<void> {
  const { client, target: namespace } = harvester;
  const vm = await findVm(harvester, master);
  const instance = vm && (await client.get(vmInstances, vm.metadata));
  if (!vm || !instance) return;
  const isUnlabelled = await setLabel(harvester, vm, null);
  if (!isUnlabelled) return;

  const addresses = instance.status?.interfaces?.map(({ ipAddress }) => ipAddress) ?? [];
  const selection = { namespace, labelSelector: `${labels.clusterId}=${master.guest.id}` };
  for (const { metadata } of await client.list(loadBalancers, selection)) {
    async function isDropped(): Promise<boolean> {
      const { status } = (await client.get(loadBalancers, metadata)) ?? {};
      if (!status?.backendServers?.some((address) => addresses.includes(address))) return true;
      // Harvester tells a balancer only of instances that still match it, so it takes an edit to make it look again.
      const edit = { annotations: { [CHANGED_AT]: new Date().toISOString() } };
      await client.patch(loadBalancers, metadata, { metadata: edit });
      return false;
    }
    const what = (): string => `LoadBalancer ${keyText(metadata)} to let go of VM ${master.name}`;
    await waitForHarvester(harvester, what, isDropped);
  }
}

export async function rejoinBalancer(harvester: HarvesterSession, master: Master): Promise<void> {
  const vm = await findVm(harvester, master);
  if (vm) await setLabel(harvester, vm, machineTypeOf(master.guest));
}

/**
 * Sets or removes the label by which the balancer selects an instance. The VM's template gets it too,
 * because Harvester copies labels from there. Returns false if the instance is left as it was: an
 * account may lack the right to patch instances, and its masters must still be replaceable.
 */
async function setLabel(
  { client }: HarvesterSession,
  vm: VirtualMachine,
  value: string | null,
): Promise<boolean> {
  const metadata = { labels: { [MACHINE_TYPE_LABEL]: value } };
  await client.patch(virtualMachines, vm.metadata, { spec: { template: { metadata } } });
  return Boolean(
    await client.patch(vmInstances, vm.metadata, { metadata }).catch(ignoring(403, 404)),
  );
}
