import { z } from 'zod';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import type { PlatformClient, Provider } from '../contract.ts';
import { handOverAddress } from './address-handover.ts';
import { reserveAddress } from './api-address.ts';
import { kubeVipAdditions } from './kube-vip.ts';
import { findVms } from './marks.ts';
import { checkLaunch, preflight, templateOf } from './preflight.ts';
import { translateVcenterError, logIn, openSession, type VsphereSession } from './session.ts';
import { VcenterLogins } from './vcenter/logins.ts';
import { checkMachine, ensureMachine, eraseBootData, removeMachine, sendBootData } from './vms.ts';

/** The administrator provides the network, and the masters hold the API address themselves. */
const nothingToDo = (): Promise<void> => Promise.resolve();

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
  try {
    return await work({
      preflight: () => preflight(vsphere),
      identify: () => vsphere.vcenter.fetchId(),
      ensureNetwork: nothingToDo,
      ensureEndpoint: () => reserveAddress(vsphere),
      findImage: () => Promise.resolve(templateOf(vsphere)),
      checkLaunch: (_machine, image) => checkLaunch(vsphere, image),
      ensureMachine: (machine, image) => ensureMachine(vsphere, machine, image),
      bootAdditions: (role) =>
        kubeVipAdditions(
          {
            image: access.kubeVipImage,
            address: settings.apiAddress,
            version: cluster.spec.version,
          },
          role,
        ),
      sendBootData: (machine, cloudConfig) => sendBootData(vsphere, machine, cloudConfig),
      checkMachine: (machine) => checkMachine(vsphere, machine),
      leaveBalancer: (master, client) =>
        handOverAddress(client, hostNameOf(cluster.spec, master), vsphere.signal),
      eraseBootData: (machine) => eraseBootData(vsphere, machine),
      findMachines: async () => (await findVms(vsphere)).map(({ instance }) => instance),
      removeMachine: (machine) => removeMachine(vsphere, machine),
      removeEndpoint: nothingToDo,
      removeNetwork: nothingToDo,
    });
  } catch (error) {
    throw translateVcenterError(error, vsphere.account);
  }
}
