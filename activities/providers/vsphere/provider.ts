import { z } from 'zod';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { failingOnShortage } from '../capacity.ts';
import type { MachineIdentity, PlatformClient, Provider } from '../contract.ts';
import { handOverAddress } from './address-handover.ts';
import { keepMastersApart, removeRule } from './anti-affinity.ts';
import { reserveApiAddress } from './api-address.ts';
import { describeMovedMasters } from './guest-network.ts';
import { kubeVipAdditions } from './kube-vip.ts';
import { findVms } from './marks.ts';
import { describeNodes } from './node-template.ts';
import { checkLaunch, preflight, templateOf } from './preflight.ts';
import { translateVcenterError, logIn, openSession, type VsphereSession } from './session.ts';
import { checkPoolAllowsRepair, reserveAddress } from './static-addresses.ts';
import { VcenterLogins } from './vcenter/logins.ts';
import { checkMachine, ensureMachine, eraseBootData, removeMachine, sendBootData } from './vms.ts';

export function createVsphereClient(): PlatformClient {
  const logins = new VcenterLogins();
  return {
    withProvider: async (input, work) => withProvider(await openSession(input, logins), work),
    async probeAccount(input) {
      const { vcenter, access } = await logIn(input, logins);
      await vcenter.list('Datacenter', z.object({ name: z.string() })).catch((error: unknown) => {
        throw translateVcenterError(error, input.account);
      });
      return `vCenter ${access.server} accepts its login`;
    },
    close: () => logins.close(),
  };
}

async function withProvider<T>(
  vsphere: VsphereSession,
  work: (provider: Provider) => Promise<T>,
): Promise<T> {
  const { access, settings, cluster } = vsphere;
  const hasSeveralMasters = cluster.spec.masterNum > 1;
  const failLaunch = (machine: MachineIdentity) => (error: unknown) =>
    failingOnShortage(cluster, machine)(translateVcenterError(error, vsphere.account));
  try {
    return await work({
      preflight: () => preflight(vsphere),
      identify: () => vsphere.vcenter.fetchId(),
      // The administrator provides the network. The rule is all that the machines have in common.
      async ensureNetwork() {
        if (hasSeveralMasters) await keepMastersApart(vsphere);
      },
      ensureEndpoint: () => reserveApiAddress(vsphere),
      findImage: () => Promise.resolve(templateOf(vsphere)),
      describeNodes: (group) => describeNodes(vsphere, group),
      async checkLaunch(machine, image) {
        await checkLaunch(vsphere, [machine], image);
        await checkPoolAllowsRepair(vsphere);
      },
      reserveAddress: (machine, record) =>
        reserveAddress(vsphere, machine, record).catch(failLaunch(machine)),
      async ensureMachine(machine, image) {
        const instance = await ensureMachine(vsphere, machine, image).catch(failLaunch(machine));
        // The VM is still off, so DRS follows the rule from its first start.
        if (machine.role === 'master' && hasSeveralMasters) await keepMastersApart(vsphere);
        return instance;
      },
      bootAdditions: (role) =>
        kubeVipAdditions(
          {
            image: access.kubeVipImage,
            address: settings.apiAddress,
            version: cluster.spec.version,
          },
          role,
        ),
      // vCenter looks for CPU and memory only when the VM is powered on.
      sendBootData: (machine, cloudConfig) =>
        sendBootData(vsphere, machine, cloudConfig).catch(failLaunch(machine)),
      checkMachine: (machine) => checkMachine(vsphere, machine),
      leaveBalancer: (master, client) =>
        handOverAddress(client, hostNameOf(cluster.spec, master), vsphere.signal),
      eraseBootData: (machine) => eraseBootData(vsphere, machine),
      findMachines: async () => (await findVms(vsphere)).map(({ instance }) => instance),
      explainOutage: () => describeMovedMasters(vsphere),
      async removeMachine(machine) {
        await removeMachine(vsphere, machine);
        const isTeardown = cluster.metadata.deletionTimestamp !== undefined;
        if (machine.role === 'master' && !isTeardown) await keepMastersApart(vsphere);
      },
      // The masters held the address themselves.
      removeEndpoint: () => Promise.resolve(),
      removeNetwork: () => removeRule(vsphere),
    });
  } catch (error) {
    throw translateVcenterError(error, vsphere.account);
  }
}
