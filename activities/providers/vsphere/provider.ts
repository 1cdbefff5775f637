import type { WithProvider } from '../contract.ts';
import { kubeVip } from './kube-vip.ts';
import { findVms } from './marks.ts';
import { checkLaunch, preflight, reserveAddress, templateOf } from './preflight.ts';
import { explain, openSession } from './session.ts';
import { checkMachine, ensureMachine, eraseBootData, removeMachine, sendBootData } from './vms.ts';

/** The network is the administrator's, and the address is held by the masters themselves. */
const nothingToDo = (): Promise<void> => Promise.resolve();

export const withVsphere: WithProvider = async (input, work) => {
  const vsphere = await openSession(input);
  const { access, settings, cluster } = vsphere;
  try {
    return await work({
      preflight: () => preflight(vsphere),
      identify: () => vsphere.vcenter.id(),
      ensureNetwork: nothingToDo,
      ensureEndpoint: () => reserveAddress(vsphere),
      findImage: () => Promise.resolve(templateOf(vsphere)),
      checkLaunch: (_machine, image) => checkLaunch(vsphere, image),
      ensureMachine: (machine, image) => ensureMachine(vsphere, machine, image),
      bootAdditions: (role) =>
        kubeVip(
          {
            image: access.kubeVipImage,
            address: settings.apiAddress,
            version: cluster.spec.version,
          },
          role,
        ),
      sendBootData: (machine, cloudConfig) => sendBootData(vsphere, machine, cloudConfig),
      checkMachine: (machine) => checkMachine(vsphere, machine),
      eraseBootData: (machine) => eraseBootData(vsphere, machine),
      findMachines: async () => (await findVms(vsphere)).map(({ instance }) => instance),
      removeMachine: (machine) => removeMachine(vsphere, machine),
      removeEndpoint: nothingToDo,
      removeNetwork: nothingToDo,
    });
  } catch (error) {
    throw explain(error, input.account);
  }
};
