import { z } from 'zod';
import { labels } from '../../../src/api/names.ts';
import { parseStoredJson } from '../../../src/common/stored-json.ts';
import { fromBase64, secrets, toBase64, volumeClaims } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf, type KubeObject, type ObjectKey } from '../../../src/kube/objects.ts';
import { nameTaken } from './marks.ts';
import type { ResolvedMachine } from './resolve.ts';
import { virtualMachines, vmAnnotations, vmInstances, type VirtualMachine } from './resources.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';
import { withGuestSetup } from './user-data.ts';
import {
  vmOwnerMarkOf,
  userDataSecretOf,
  vmManifest,
  volumeClaimNameOf,
  type VmIdentity,
  type VmRequest,
} from './vm-manifest.ts';
import { macAddressesOf, networkDataOf, type VmAddress } from './vm-network.ts';
import { providerIdOf, vmStatusOf, type VmStatus } from './vm-status.ts';

const claimTemplates = z.array(z.object({ metadata: z.object({ name: z.string() }) }));

const keyOf = ({ target }: HarvesterSession, name: string): ObjectKey => ({
  namespace: target,
  name,
});

const isMarked = (machine: VmIdentity, { metadata }: KubeObject): boolean =>
  metadata.labels?.[labels.owner] === vmOwnerMarkOf(machine)[labels.owner];

export const isUnmarked = ({ metadata }: KubeObject): boolean => !metadata.labels?.[labels.owner];

/** A machine that has recorded a VM accepts no other. The recorded VM must have this machine's mark, or none. */
export function isVmOf(machine: VmIdentity, vm: VirtualMachine): boolean {
  if (!machine.providerID) return isMarked(machine, vm);
  return machine.providerID === providerIdOf(vm) && (isMarked(machine, vm) || isUnmarked(vm));
}

export async function findVm(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<VirtualMachine | undefined> {
  const vm = await harvester.client.get(virtualMachines, keyOf(harvester, machine.name));
  return vm && isVmOf(machine, vm) ? vm : undefined;
}

/** Returns the machine's VM, if it has one. Stalls if someone else's VM has its name. */
export async function findVmCheckingName(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<VirtualMachine | undefined> {
  const vm = await harvester.client.get(virtualMachines, keyOf(harvester, machine.name));
  if (vm && !isVmOf(machine, vm)) throw nameTaken(vm, 'VM');
  return vm;
}

export const createVm = (
  harvester: HarvesterSession,
  request: VmRequest,
  resolved: ResolvedMachine,
  runStrategy: 'Always' | 'Halted',
): Promise<VirtualMachine> =>
  harvester.client.create(
    virtualMachines,
    vmManifest(request, resolved, harvester.target, runStrategy),
  );

/** `bootstrap` is in base64, because data that is not a cloud-config may be binary. */
export async function storeUserData(
  harvester: HarvesterSession,
  request: VmRequest,
  { keyPair, address }: Pick<ResolvedMachine, 'keyPair'> & { address?: VmAddress },
  bootstrap: string,
): Promise<void> {
  const key = keyOf(harvester, userDataSecretOf(request));
  const present = await harvester.client.get(metadataOf(secrets), key);
  if (present && !isMarked(request, present)) throw nameTaken(present, 'Secret');
  const merged = withGuestSetup(fromBase64(bootstrap), {
    user: request.spec.sshUser,
    publicKey: keyPair.publicKey,
  });
  const macAddresses = macAddressesOf(
    harvester.target,
    request.owner,
    request.spec.networks.length,
  );
  const secret = {
    metadata: {
      ...key,
      labels: vmOwnerMarkOf(request),
      resourceVersion: present?.metadata.resourceVersion,
    },
    data: {
      userdata: merged === undefined ? bootstrap : toBase64(merged),
      ...(!request.usesIgnition && { networkdata: toBase64(networkDataOf(macAddresses, address)) }),
    },
  };
  await (present
    ? harvester.client.replace(secrets, secret)
    : harvester.client.create(secrets, secret));
}

/**
 * Only the user data is emptied, because the VM cannot restart without the Secret. cloud-init does not
 * run twice.
 */
export async function eraseUserData(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<void> {
  const present = await harvester.client.get(
    metadataOf(secrets),
    keyOf(harvester, userDataSecretOf(machine)),
  );
  if (!present || !isMarked(machine, present)) return;
  await harvester.client.patch(secrets, present.metadata, {
    data: { userdata: toBase64('#cloud-config\n{}\n') },
  });
}

export async function fetchVmStatus(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<VmStatus> {
  const vm = await findVm(harvester, machine);
  return vmStatusOf(vm, vm && (await harvester.client.get(vmInstances, vm.metadata)));
}

/** A VM's disks have no owner reference, so they are deleted by name, after the VM is gone. */
export async function removeVm(
  harvester: HarvesterSession,
  machine: VmIdentity,
  diskCount: number,
): Promise<void> {
  const { client } = harvester;
  const vm = await findVm(harvester, machine);
  const planned = Array.from({ length: diskCount }, (_, index) =>
    volumeClaimNameOf(machine, index),
  );
  const claims = [
    ...new Set([
      ...planned,
      ...(vm ? volumeClaimsOf(vm) : await findFurtherClaims(harvester, machine, diskCount)),
    ]),
  ];
  const secret = await client.get(metadataOf(secrets), keyOf(harvester, userDataSecretOf(machine)));
  const ownsSecret = secret && (isMarked(machine, secret) || (vm && isUnmarked(secret)));
  if (vm) {
    // The original provider's Secret and disks can be found only through the VM. These two writes ensure
    // that they are removed even if the worker crashes after the VM is gone.
    if (ownsSecret) {
      await client.patch(secrets, secret.metadata, {
        metadata: { labels: vmOwnerMarkOf(machine) },
      });
    }
    const removal = {
      metadata: {
        uid: vm.metadata.uid,
        annotations: { [vmAnnotations.removedClaims]: claims.join() },
      },
    };
    if (!vm.metadata.deletionTimestamp) {
      await client.patch(virtualMachines, vm.metadata, removal).catch(ignoring(404));
    }
    await client.delete(virtualMachines, vm.metadata);
    await waitForHarvester(
      harvester,
      () => `VM ${machine.name} to shut down and go`,
      async () => !(await findVm(harvester, machine)),
    );
  }
  // The last disk goes first, so that a crash leaves no gap for `findFurtherClaims`.
  for (const name of claims.toReversed()) await client.delete(volumeClaims, keyOf(harvester, name));
  if (ownsSecret) await client.delete(secrets, secret.metadata);
  for (const name of claims) {
    await waitForHarvester(
      harvester,
      () => `disk ${name} to go`,
      async () => !(await client.get(volumeClaims, keyOf(harvester, name))),
    );
  }
}

/** The template that the VM was made from may have had more disks than today's. Slipway has no right to list them. */
async function findFurtherClaims(
  harvester: HarvesterSession,
  machine: VmIdentity,
  index: number,
): Promise<string[]> {
  const name = volumeClaimNameOf(machine, index);
  if (!(await harvester.client.get(volumeClaims, keyOf(harvester, name)))) return [];
  return [name, ...(await findFurtherClaims(harvester, machine, index + 1))];
}

/** The disks that were made with the VM. The annotation also lists disks that people added, under other names. */
function volumeClaimsOf({ metadata }: VirtualMachine): string[] {
  const listed = parseStoredJson(
    metadata.annotations?.[vmAnnotations.claimTemplates] || '[]',
    claimTemplates,
    {
      source: `the annotation ${vmAnnotations.claimTemplates} of VM ${metadata.name}`,
      remedy: 'correct it on Harvester, then run "slipway retry"',
    },
  );
  const prefix = `${metadata.name}-disk-`;
  return listed
    .map((claim) => claim.metadata.name)
    .filter((name) => name.startsWith(prefix) && /^\d+-[a-z0-9]+$/.test(name.slice(prefix.length)));
}
