import { z } from 'zod';
import {
  virtualMachines,
  vmAnnotations,
  vmInstances,
  ZONE_LABEL,
  type VirtualMachine,
  type VirtualMachineImage,
  type VirtualMachineInstance,
} from '../../../../activities/providers/harvester/resources.ts';
import { secrets, secretText, volumeClaims } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../../kube/objects.ts';
import { addressesOf } from './harvester-guest.ts';
import { chooseHost } from './harvester-scheduler.ts';

/** The other objects on Harvester, by `namespace/name`. */
export type CachedObjects = Record<
  'instances' | 'claims' | 'secrets' | 'hosts',
  ReadonlyMap<string, KubeObject>
> & {
  images: ReadonlyMap<string, VirtualMachineImage>;
  classes: ReadonlyMap<string, { provisioner: string; parameters?: Record<string, string> }>;
};

/** A label for an image whose VMs never report an address. */
export const NO_GUEST_AGENT = 'sandbox.slipway.dev/no-guest-agent';

const FINALIZERS = [
  'kubevirt.io/virtualMachineControllerFinalize',
  'wrangler.cattle.io/VMController.CleanupPVCAndSnapshot',
];

const claimTemplates = z.array(
  z.object({
    metadata: z.object({
      name: z.string(),
      annotations: z.record(z.string(), z.string()).optional(),
    }),
    spec: z.looseObject({ storageClassName: z.string(), accessModes: z.array(z.string()) }),
  }),
);
const reference = z.object({ name: z.string() });
const dataSource = z
  .object({ secretRef: reference, networkDataSecretRef: reference.optional() })
  .optional();
const vmSpec = z.object({
  domain: z.object({
    devices: z.object({
      interfaces: z.array(reference.extend({ macAddress: z.string().optional() })).default([]),
    }),
  }),
  volumes: z
    .array(z.object({ cloudInitNoCloud: dataSource, cloudInitConfigDrive: dataSource }))
    .default([]),
});

const dataSourceOf = (vm: VirtualMachine) =>
  vmSpec
    .parse(vm.spec.template.spec)
    .volumes.flatMap((volume) => volume.cloudInitNoCloud ?? volume.cloudInitConfigDrive ?? [])[0];

export function userDataSecretOf(vm: VirtualMachine): ObjectKey | undefined {
  const source = dataSourceOf(vm);
  return source && { namespace: vm.metadata.namespace, name: source.secretRef.name };
}

/** Does the next step for a VM. The write causes a watch event, and so the step after it. */
export async function reconcileVm(
  client: KubeClient,
  vm: VirtualMachine,
  cached: CachedObjects,
): Promise<unknown> {
  const { metadata, spec } = vm;
  const { namespace, resourceVersion } = metadata;
  const instance = cached.instances.get(keyText(metadata));
  const setStatus = async (printableStatus: string): Promise<void> => {
    if (vm.status?.printableStatus === printableStatus) return;
    await client.patch(virtualMachines, metadata, { status: { printableStatus } }, 'status');
  };

  if (metadata.deletionTimestamp) {
    await client.delete(vmInstances, { namespace, name: metadata.name });
    for (const name of metadata.annotations?.[vmAnnotations.removedClaims]?.split(',') ?? []) {
      await client.delete(volumeClaims, { namespace, name });
    }
    return setFinalizers(
      client,
      vm,
      metadata.finalizers?.filter((name) => !FINALIZERS.includes(name)),
    );
  }
  if (!FINALIZERS.every((name) => metadata.finalizers?.includes(name))) {
    // Harvester rewrites what it admits, so that a stored VM never equals the one that was sent.
    const rewritten = { terminationGracePeriodSeconds: 120, domain: { cpu: { maxSockets: 1 } } };
    const finalizers = [...new Set([...(metadata.finalizers ?? []), ...FINALIZERS])];
    return client.patch(virtualMachines, metadata, {
      metadata: { resourceVersion, finalizers },
      spec: { template: { spec: rewritten } },
    });
  }

  const claims = claimsOf(vm);
  const missing = claims.filter(
    (claim) => !cached.claims.has(keyText({ namespace, name: claim.metadata.name })),
  );
  for (const claim of missing) {
    const image = imageOf(claim);
    if (image && !cached.images.has(image)) continue;
    await client.create(volumeClaims, { ...claim, metadata: { ...claim.metadata, namespace } });
  }
  if (!spec.running && spec.runStrategy !== 'Always') {
    if (instance) await client.delete(vmInstances, instance.metadata);
    return setStatus('Stopped');
  }
  if (instance) return setStatus('Running');
  if (missing.length > 0) return setStatus('ErrorPvcNotFound');
  if (claims.some((claim) => !canBind(claim, cached))) {
    return setStatus('WaitingForVolumeBinding');
  }
  const userDataSecret = userDataSecretOf(vm);
  if (!userDataSecret || !cached.secrets.has(keyText(userDataSecret))) {
    return setStatus('Starting');
  }
  return startInstance(client, vm, cached);
}

/** Longhorn shares a block device between hosts only in a class that is migratable, and LVM never does. */
function canBind(claim: ClaimTemplates[number], { classes, images }: CachedObjects): boolean {
  const storageClass = classes.get(claim.spec.storageClassName);
  const image = images.get(imageOf(claim) ?? '');
  if (!storageClass || (image && image.status?.progress !== 100)) return false;
  const { provisioner, parameters } = storageClass;
  const isUnshared =
    provisioner === 'lvm.driver.harvesterhci.io' ||
    (provisioner === 'driver.longhorn.io' && parameters?.migratable !== 'true');
  return !isUnshared || !claim.spec.accessModes.includes('ReadWriteMany');
}

async function startInstance(
  client: KubeClient,
  vm: VirtualMachine,
  cached: CachedObjects,
): Promise<unknown> {
  const { namespace } = vm.metadata;
  const hasAgent = !imagesOf(vm).some(
    (image) => cached.images.get(image)?.metadata.labels?.[NO_GUEST_AGENT],
  );
  const source = dataSourceOf(vm)?.networkDataSecretRef;
  const networkData =
    source && secretText(await client.get(secrets, { namespace, ...source }), 'networkdata');
  // The cache may lack an instance that was placed a moment ago.
  const neighbours = await client.list(vmInstances, { namespace });
  const host = chooseHost(vm, [...cached.hosts.values()], neighbours);
  return client.create(vmInstances, instanceOf(vm, { hasAgent, networkData, host }));
}

type ClaimTemplates = z.output<typeof claimTemplates>;

const claimsOf = ({ metadata }: VirtualMachine): ClaimTemplates =>
  claimTemplates.parse(JSON.parse(metadata.annotations?.[vmAnnotations.claimTemplates] ?? '[]'));

const imageOf = ({ metadata }: ClaimTemplates[number]): string | undefined =>
  metadata.annotations?.[vmAnnotations.imageId];

const imagesOf = (vm: VirtualMachine): string[] =>
  claimsOf(vm)
    .map(imageOf)
    .filter((image): image is string => Boolean(image));

/** The display name of the VM's first image. Empty if it has no image. */
export function bootImageOf(
  vm: VirtualMachine,
  { images }: { images: ReadonlyMap<string, VirtualMachineImage> },
): string {
  const [first] = imagesOf(vm);
  if (first === undefined) return '';
  return images.get(first)?.spec.displayName ?? '';
}

const setFinalizers = (
  client: KubeClient,
  { metadata }: VirtualMachine,
  finalizers: string[] | undefined,
): Promise<unknown> =>
  client.patch(virtualMachines, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, finalizers },
  });

function instanceOf(
  { metadata: { namespace, name, uid }, spec: { template } }: VirtualMachine,
  { hasAgent, networkData, host }: { hasAgent: boolean; networkData?: string; host?: KubeObject },
): VirtualMachineInstance {
  const cards = vmSpec.parse(template.spec).domain.devices.interfaces;
  const addresses = hasAgent ? addressesOf(cards, networkData) : [];
  const interfaces = cards.map((card, index) => ({
    name: card.name,
    mac: card.macAddress,
    ipAddress: addresses[index],
  }));
  const zone = host?.metadata.labels?.[ZONE_LABEL];
  const { apiVersion, kind } = virtualMachines;
  return {
    metadata: {
      namespace,
      name,
      labels: template.metadata.labels,
      annotations: zone ? { [ZONE_LABEL]: zone } : undefined,
      ownerReferences: [{ apiVersion, kind, name, uid }],
    },
    spec: template.spec,
    // The interface without a name belongs to a network plugin. The guest agent reports that too.
    status: {
      phase: 'Running',
      nodeName: host?.metadata.name,
      interfaces: [...interfaces, ...(hasAgent ? [{ ipAddress: '10.244.0.1' }] : [])],
    },
  };
}
