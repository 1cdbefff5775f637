import { z } from 'zod';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { networkConfig } from '../../../src/clusters/kubeadm/network-config.ts';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import type { Instance, MachineIdentity } from '../contract.ts';
import { poolFor } from './address-pools.ts';
import { CONFIG_KEYS } from './config-keys.ts';
import { fetchCard, networkSettingsFor } from './guest-network.ts';
import { fetchHardware, buildCardChange, removalOf, resizeSpecFor } from './hardware.ts';
import { placeVm } from './hosts.ts';
import { locate, locateTemplate } from './inventory.ts';
import { findVm, instanceUuidOf, type OwnVm } from './marks.ts';
import { GUESTINFO, seal, stubUserData } from './sealed-boot-data.ts';
import type { VsphereSession } from './session.ts';
import { vmSizeOf } from './settings.ts';
import { toExtraConfig } from './vcenter/extra-config.ts';
import { isFault, many, ref, ignoringFaults, type VcenterFault } from './vcenter/shapes.ts';
import type { Ref, Struct } from './vcenter/soap.ts';

const reconfigure = ({ vcenter, signal }: VsphereSession, vm: Ref, spec: Struct): Promise<void> =>
  vcenter.run('ReconfigVM_Task', vm, { spec }, signal);

/** Waits for the tasks that are running on a VM or a template, whoever started them. */
async function awaitTasks({ vcenter, signal }: VsphereSession, entity: Ref): Promise<void> {
  const { recentTask } = await vcenter.read(entity, z.object({ recentTask: many(ref) }));
  for (const task of recentTask) {
    await vcenter.waitForTask(task, signal).catch(ignoringFaults('ManagedObjectNotFound'));
  }
}

/** The VM stays off until `sendBootData` starts it. */
export async function ensureMachine(
  vsphere: VsphereSession,
  machine: MachineIdentity,
  image: string,
): Promise<Instance> {
  const vm = (await findVm(vsphere, machine)) ?? (await clone(vsphere, machine, image));
  await awaitTasks(vsphere, vm.ref);
  const size = vmSizeOf(vsphere.cluster.spec, machine);
  const change = vm.isOff && resizeSpecFor(size, await fetchHardware(vsphere, vm.ref), image);
  if (change) await reconfigure(vsphere, vm.ref, change);
  return vm.instance;
}

async function clone(
  vsphere: VsphereSession,
  machine: MachineIdentity,
  image: string,
): Promise<OwnVm> {
  const { vcenter, settings, cluster, signal } = vsphere;
  const name = hostNameOf(cluster.spec, machine);
  const template = await locateTemplate(vsphere, image);
  const folder = await locate(vsphere, 'folder', settings.folder);
  const spec = await buildCloneSpec(vsphere, machine, { image, template, folder });
  const checkNameIsUsed = async (): Promise<boolean> =>
    (await vcenter.call('FindChild', 'searchIndex', { entity: folder, name }, ref.optional())) !==
    undefined;

  let clash: VcenterFault | undefined;
  let hasCloned = false;
  if (!(await checkNameIsUsed())) {
    signal.throwIfAborted();
    try {
      // Even a cancelled step waits for its clone, so that the next step finds the VM.
      await vcenter.run('CloneVM_Task', template, { folder, name, spec });
      hasCloned = true;
    } catch (error) {
      if (!isFault(error, 'DuplicateName', 'FileAlreadyExists')) throw error;
      clash = error;
    }
  }
  // The name may belong to a clone that a killed worker started. A clone has no UUID until it ends.
  if (!hasCloned) await awaitTasks(vsphere, template);
  const vm = await findVm(vsphere, machine);
  if (vm) return vm;
  if (hasCloned || !(await checkNameIsUsed())) {
    throw clash ?? new Error(`vCenter does not show the clone ${name} yet`);
  }
  throw new Stalled(
    'NameTaken',
    `folder ${settings.folder} has a VM named ${name} that is not Slipway's, so it is left alone; rename it, then run "slipway retry"`,
  );
}

/** A full clone, because a linked clone's disk cannot grow, and would tie the cluster to its template. */
async function buildCloneSpec(
  vsphere: VsphereSession,
  machine: MachineIdentity,
  { image, template, folder }: { image: string; template: Ref; folder: Ref },
): Promise<Struct> {
  const { cluster } = vsphere;
  const { disks, cards } = await fetchHardware(vsphere, template);
  const { datastore, pool, network, host } = await placeVm(vsphere, machine);
  return {
    location: { folder, datastore, diskMoveType: 'moveAllDiskBackingsAndConsolidate', pool, host },
    template: false,
    config: {
      instanceUuid: instanceUuidOf(vsphere, machine.name),
      annotation: `Made by Slipway for cluster ${cluster.metadata.namespace}/${cluster.metadata.name}`,
      // The storage driver finds a volume in the guest by its UUID.
      flags: { diskUuidEnabled: true },
      deviceChange: [...removalOf(cards), await buildCardChange(vsphere, network)],
      extraConfig: toExtraConfig({
        [CONFIG_KEYS.machine]: machine.name,
        [CONFIG_KEYS.role]: machine.role,
        [CONFIG_KEYS.zone]: machine.zone ?? '',
        [CONFIG_KEYS.template]: image,
        [CONFIG_KEYS.disks]: disks.map(({ key }) => Number(key)).join(),
        ...networkSettingsFor(vsphere, machine),
      }),
      // Otherwise cloud-init would prefer the template's OVF properties to our guest data.
      vAppConfigRemoved: true,
    },
    powerOn: false,
  };
}

async function requireVm(vsphere: VsphereSession, machine: MachineIdentity): Promise<OwnVm> {
  const vm = await findVm(vsphere, machine);
  if (vm) return vm;
  throw new Stalled(
    'MachineFailed',
    `the VM of machine ${machine.name} was deleted; "slipway retry" replaces it`,
  );
}

/** The boot data is sent once, so that nothing that runs in the guest later can ask for it with a key of its own. */
export async function sendBootData(
  vsphere: VsphereSession,
  machine: MachineIdentity,
  cloudConfig: string,
): Promise<void> {
  await awaitTasks(vsphere, (await requireVm(vsphere, machine)).ref);
  const vm = await requireVm(vsphere, machine);
  if (vm.isOff) await startWithStub(vsphere, vm);
  else if (!vm.settings[CONFIG_KEYS.awaitsBootData]) return;
  await reconfigure(vsphere, vm.ref, {
    extraConfig: toExtraConfig({
      [GUESTINFO.bootData]: seal(cloudConfig, await awaitGuestKey(vsphere, machine)),
      [CONFIG_KEYS.awaitsBootData]: '',
    }),
  });
}

async function startWithStub(vsphere: VsphereSession, vm: OwnVm): Promise<void> {
  const { nodeName } = vm.instance;
  const metadata = {
    'instance-id': nodeName,
    'local-hostname': nodeName,
    'wait-on-network': { ipv4: true },
    network: networkConfig([await fetchCard(vsphere, vm)]),
  };
  await reconfigure(vsphere, vm.ref, {
    extraConfig: toExtraConfig({
      'guestinfo.metadata': toBase64(JSON.stringify(metadata)),
      'guestinfo.metadata.encoding': 'base64',
      'guestinfo.userdata': toBase64(stubUserData(vsphere.account.spec.machines?.files)),
      'guestinfo.userdata.encoding': 'base64',
      // An empty value removes what an earlier boot, or the template, has left.
      [GUESTINFO.publicKey]: '',
      [GUESTINFO.bootData]: '',
      [CONFIG_KEYS.awaitsBootData]: 'true',
    }),
  });
  await vsphere.vcenter.run('PowerOnVM_Task', vm.ref, {}, vsphere.signal);
}

const dhcpHint = ({ cluster, account }: VsphereSession): string =>
  poolFor(cluster.spec, account) ? '' : ', and that its network has DHCP';

function awaitGuestKey(vsphere: VsphereSession, machine: MachineIdentity): Promise<string> {
  const { joinTimeoutSeconds } = policyOf(vsphere);
  return waitFor(async () => (await requireVm(vsphere, machine)).settings[GUESTINFO.publicKey], {
    signal: vsphere.signal,
    intervalMs: 5000,
    timeoutMs: joinTimeoutSeconds * 1000,
    onTimeout: () =>
      new Stalled(
        'MachineFailed',
        `machine ${machine.name} did not ask for its boot data in ${formatDuration(joinTimeoutSeconds)}; check that its template has open-vm-tools, cloud-init, Python and openssl${dhcpHint(vsphere)}, then run "slipway retry" to replace it`,
      ),
  });
}

export async function checkMachine(
  vsphere: VsphereSession,
  machine: MachineIdentity,
): Promise<string | undefined> {
  const { isOff, instance, ownAddresses } = await requireVm(vsphere, machine);
  if (isOff) return `VM ${instance.nodeName} is powered off`;
  return ownAddresses.length > 0
    ? undefined
    : `VM ${instance.nodeName} has reported no address; check that its template has open-vm-tools${dhcpHint(vsphere)}`;
}

export async function eraseBootData(
  vsphere: VsphereSession,
  machine: MachineIdentity,
): Promise<void> {
  const vm = await findVm(vsphere, machine);
  if (!vm?.settings['guestinfo.userdata']) return;
  await reconfigure(vsphere, vm.ref, {
    extraConfig: toExtraConfig({
      'guestinfo.userdata': '',
      'guestinfo.userdata.encoding': '',
      [GUESTINFO.bootData]: '',
    }),
  });
}

export async function removeMachine(
  vsphere: VsphereSession,
  machine: MachineIdentity,
): Promise<void> {
  const vm = (await findVm(vsphere, machine)) ?? (await findVmAfterClones(vsphere, machine));
  if (vm) {
    await destroy(vsphere, vm).catch(ignoringFaults('ManagedObjectNotFound'));
  } else if (isRecordedAsMade(vsphere, machine)) {
    // vCenter hides what a user may not see, so the VM counts as gone only if its folder is visible.
    await locate(vsphere, 'folder', vsphere.settings.folder);
  }
}

const isRecordedAsMade = ({ cluster }: VsphereSession, { name }: MachineIdentity): boolean =>
  cluster.status?.machines?.some((machine) => machine.name === name && machine.providerID) ?? false;

/** A clone that is still being made would otherwise appear after its cluster has gone. */
async function findVmAfterClones(
  vsphere: VsphereSession,
  machine: MachineIdentity,
): Promise<OwnVm | undefined> {
  const { image } = vsphere.cluster.status ?? {};
  const template =
    image &&
    (await locate(vsphere, 'template', image).catch((error: unknown) => {
      if (!(error instanceof Stalled)) throw error;
    }));
  if (template) await awaitTasks(vsphere, template);
  return findVm(vsphere, machine);
}

async function destroy(vsphere: VsphereSession, vm: OwnVm): Promise<void> {
  const { vcenter, signal } = vsphere;
  await awaitTasks(vsphere, vm.ref);
  await vcenter
    .run('PowerOffVM_Task', vm.ref, {}, signal)
    .catch(ignoringFaults('InvalidPowerState'));
  // Destroying a VM deletes every attached disk, so persistent volumes are detached first.
  const ownDisks = vm.settings[CONFIG_KEYS.disks]?.split(',').map(Number) ?? [];
  const volumes = (await fetchHardware(vsphere, vm.ref)).disks.filter(
    ({ key }) => !ownDisks.includes(Number(key)),
  );
  if (volumes.length > 0) await reconfigure(vsphere, vm.ref, { deviceChange: removalOf(volumes) });
  await vcenter.run('Destroy_Task', vm.ref, {}, signal);
}
