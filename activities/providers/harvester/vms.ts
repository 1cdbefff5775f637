import { z } from 'zod';
import { labels } from '../../../src/api/names.ts';
import { fromBase64, secrets, toBase64, volumeClaims } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf, type KubeObject, type ObjectKey } from '../../../src/kube/objects.ts';
import { nameTaken } from './marks.ts';
import type { ResolvedMachine } from './resolve.ts';
import { virtualMachines, vmAnnotations, vmInstances, type VirtualMachine } from './resources.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';
import { withGuestSetup } from './user-data.ts';
import {
  volumeClaimNameOf,
  ownerMarkOf,
  userDataSecretOf,
  vmManifest,
  type VmIdentity,
  type VmRequest,
} from './vm-manifest.ts';
import { providerIdOf, vmStatusOf, type VmStatus } from './vm-status.ts';

const claimTemplates = z.array(z.object({ metadata: z.object({ name: z.string() }) }));

const keyOf = ({ target }: HarvesterSession, name: string): ObjectKey => ({
  namespace: target,
  name,
});

const isMarked = (machine: VmIdentity, { metadata }: KubeObject): boolean =>
  metadata.labels?.[labels.owner] === ownerMarkOf(machine)[labels.owner];

/** Once a machine has recorded a VM it has no other. A record takes over only a VM that has no mark. */
export const isVmOf = (machine: VmIdentity, vm: VirtualMachine): boolean =>
  machine.providerID
    ? machine.providerID === providerIdOf(vm) &&
      (isMarked(machine, vm) || !vm.metadata.labels?.[labels.owner])
    : isMarked(machine, vm);

export async function findVm(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<VirtualMachine | undefined> {
  const vm = await harvester.client.get(virtualMachines, keyOf(harvester, machine.name));
  return vm && isVmOf(machine, vm) ? vm : undefined;
}

/** The machine's VM if it has one. Stalls if someone else's has its name. */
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

/** `bootstrap` is in base64, since what is not a cloud-config need not be text. */
export async function storeUserData(
  harvester: HarvesterSession,
  request: VmRequest,
  { keyPair }: Pick<ResolvedMachine, 'keyPair'>,
  bootstrap: string,
): Promise<void> {
  const key = keyOf(harvester, userDataSecretOf(request));
  const present = await harvester.client.get(metadataOf(secrets), key);
  if (present && !isMarked(request, present)) throw nameTaken(present, 'Secret');
  const merged = withGuestSetup(fromBase64(bootstrap), {
    user: request.spec.sshUser,
    publicKey: keyPair.publicKey,
  });
  const secret = {
    metadata: {
      ...key,
      labels: ownerMarkOf(request),
      resourceVersion: present?.metadata.resourceVersion,
    },
    data: { userdata: merged === undefined ? bootstrap : toBase64(merged) },
  };
  await (present
    ? harvester.client.replace(secrets, secret)
    : harvester.client.create(secrets, secret));
}

/** The Secret stays, since a VM cannot start again without it. cloud-init does not run twice. */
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

/** Its disks have no owner, so they are deleted by their exact names, and only after the VM. */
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
  const claims = [...new Set([...planned, ...(vm ? volumeClaimsOf(vm) : [])])];
  const secret = await client.get(metadataOf(secrets), keyOf(harvester, userDataSecretOf(machine)));
  const ownsSecret =
    secret && (isMarked(machine, secret) || (vm && !secret.metadata.labels?.[labels.owner]));
  if (vm) {
    // With these two writes, a crash after the VM has gone loses track of nothing that was inherited.
    if (ownsSecret) {
      await client.patch(secrets, secret.metadata, { metadata: { labels: ownerMarkOf(machine) } });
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
  for (const name of claims) await client.delete(volumeClaims, keyOf(harvester, name));
  if (ownsSecret) await client.delete(secrets, secret.metadata);
  for (const name of claims) {
    await waitForHarvester(
      harvester,
      () => `disk ${name} to go`,
      async () => !(await client.get(volumeClaims, keyOf(harvester, name))),
    );
  }
}

/** A disk that someone added in Harvester is in the same annotation, under another kind of name. */
function volumeClaimsOf({ metadata }: VirtualMachine): string[] {
  const listed = claimTemplates.parse(
    JSON.parse(metadata.annotations?.[vmAnnotations.claimTemplates] || '[]'),
  );
  const prefix = `${metadata.name}-disk-`;
  return listed
    .map((claim) => claim.metadata.name)
    .filter((name) => name.startsWith(prefix) && /^\d+-[a-z0-9]+$/.test(name.slice(prefix.length)));
}
