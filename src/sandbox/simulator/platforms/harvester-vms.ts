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
import { keyText, type KubeObject } from '../../../kube/objects.ts';

/** What else is on Harvester, by `namespace/name`. */
export type Stock = Record<
  'instances' | 'images' | 'claims' | 'classes' | 'secrets' | 'hosts',
  ReadonlyMap<string, KubeObject>
>;

/** On an image: its VMs never report an address. */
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

export const userDataSecretOf = (vm: VirtualMachine): string =>
  vmSpec
    .parse(vm.spec.template.spec)
    .volumes.flatMap(
      (volume) => (volume.cloudInitNoCloud ?? volume.cloudInitConfigDrive)?.secretRef.name ?? [],
    )[0] ?? '';

/** Takes a VM one step on. Each write brings the next turn. */
export async function tendVm(
  client: KubeClient,
  vm: VirtualMachine,
  stock: Stock,
): Promise<unknown> {
  const { metadata, spec } = vm;
  const { namespace, resourceVersion } = metadata;
  const instance = stock.instances.get(keyText(metadata));
  const say = async (printableStatus: string): Promise<unknown> =>
    vm.status?.printableStatus === printableStatus ||
    client.patch(virtualMachines, metadata, { status: { printableStatus } }, 'status');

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
    (claim) => !stock.claims.has(keyText({ namespace, name: claim.metadata.name })),
  );
  for (const claim of missing.filter(
    (each) => !imageOf(each) || stock.images.has(imageOf(each) ?? ''),
  )) {
    await client.create(volumeClaims, { ...claim, metadata: { ...claim.metadata, namespace } });
  }
  if (!spec.running && spec.runStrategy !== 'Always') {
    if (instance) await client.delete(vmInstances, instance.metadata);
    return say('Stopped');
  }
  if (instance) return say('Running');
  if (missing.length > 0) return say('ErrorPvcNotFound');
  if (claims.some((claim) => !stock.classes.has(claim.spec.storageClassName))) {
    return say('WaitingForVolumeBinding');
  }
  if (!stock.secrets.has(keyText({ namespace, name: userDataSecretOf(vm) }))) {
    return say('Starting');
  }
  const hasAgent = !claims.some(
    (claim) => stock.images.get(imageOf(claim) ?? '')?.metadata.labels?.[NO_GUEST_AGENT],
  );
  const zone = chooseZone(vm, stock);
  return client.create(vmInstances, instanceOf(vm, hasAgent, zone));
}

/** VMs take in turn the zones that their affinity allows. */
function chooseZone(vm: VirtualMachine, { hosts }: Stock): string | undefined {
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

export const bootImageOf = (
  vm: VirtualMachine,
  { images }: { images: ReadonlyMap<string, VirtualMachineImage> },
): string => images.get(claimsOf(vm).map(imageOf).find(Boolean) ?? '')?.spec.displayName ?? '';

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
  hasAgent: boolean,
  zone: string | undefined,
): VirtualMachineInstance {
  const reported = (): string => `198.18.${(++addressesGiven >> 8) & 255}.${addressesGiven & 255}`;
  const interfaces = vmSpec.parse(template.spec).networks.map((network) => ({
    name: network.name,
    ipAddress: hasAgent ? reported() : undefined,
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
    // The nameless one is a network plugin's, which the guest agent reports too.
    status: {
      phase: 'Running',
      interfaces: [...interfaces, ...(hasAgent ? [{ ipAddress: '10.244.0.1' }] : [])],
    },
  };
}
