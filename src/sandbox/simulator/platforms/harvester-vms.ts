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
import { nodeAffinity } from '../../../api/affinity.ts';
import { volumeClaims } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../../kube/objects.ts';

/** The other objects on Harvester, by `namespace/name`. */
export type CachedObjects = Record<
  'instances' | 'images' | 'claims' | 'classes' | 'secrets' | 'hosts',
  ReadonlyMap<string, KubeObject>
>;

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
    spec: z.looseObject({ storageClassName: z.string() }),
  }),
);
const dataSource = z.object({ secretRef: z.object({ name: z.string() }) }).optional();
const vmSpec = z.object({
  affinity: z.object({ nodeAffinity: nodeAffinity.optional() }).optional(),
  networks: z.array(z.object({ name: z.string() })).default([]),
  volumes: z
    .array(z.object({ cloudInitNoCloud: dataSource, cloudInitConfigDrive: dataSource }))
    .default([]),
});

let addressesGiven = 0;
let instancesPlaced = 0;

export function userDataSecretOf(vm: VirtualMachine): ObjectKey | undefined {
  const [source] = vmSpec
    .parse(vm.spec.template.spec)
    .volumes.flatMap((volume) => volume.cloudInitNoCloud ?? volume.cloudInitConfigDrive ?? []);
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
  if (claims.some((claim) => !cached.classes.has(claim.spec.storageClassName))) {
    return setStatus('WaitingForVolumeBinding');
  }
  const userDataSecret = userDataSecretOf(vm);
  if (!userDataSecret || !cached.secrets.has(keyText(userDataSecret))) {
    return setStatus('Starting');
  }
  const hasAgent = !imagesOf(vm).some(
    (image) => cached.images.get(image)?.metadata.labels?.[NO_GUEST_AGENT],
  );
  const zone = chooseZone(vm, cached);
  return client.create(vmInstances, instanceOf(vm, hasAgent, zone));
}

/** Spreads VMs in turn over the zones that their affinity allows. */
function chooseZone(vm: VirtualMachine, { hosts }: CachedObjects): string | undefined {
  const required = vmSpec.parse(vm.spec.template.spec).affinity?.nodeAffinity
    ?.requiredDuringSchedulingIgnoredDuringExecution;
  const demands = (required?.nodeSelectorTerms[0]?.matchExpressions ?? []).filter(
    ({ key, operator }) => key === ZONE_LABEL && operator === 'In',
  );
  const zones = [...hosts.values()]
    .flatMap(({ metadata }) => metadata.labels?.[ZONE_LABEL] ?? [])
    .filter((zone) => demands.every(({ values }) => values?.includes(zone)));
  return zones[instancesPlaced++ % zones.length];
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

function nextAddress(): string {
  addressesGiven++;
  return `198.18.${(addressesGiven >> 8) & 255}.${addressesGiven & 255}`;
}

function instanceOf(
  { metadata: { namespace, name, uid }, spec: { template } }: VirtualMachine,
  hasAgent: boolean,
  zone: string | undefined,
): VirtualMachineInstance {
  const interfaces = vmSpec.parse(template.spec).networks.map((network) => ({
    name: network.name,
    ipAddress: hasAgent ? nextAddress() : undefined,
  }));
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
      interfaces: [...interfaces, ...(hasAgent ? [{ ipAddress: '10.244.0.1' }] : [])],
    },
  };
}
