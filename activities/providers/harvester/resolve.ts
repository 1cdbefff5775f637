// Finds the objects on Harvester that a machine's spec names.
import { isObjectKey } from '../../../src/api/fields.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { nodes, storageClasses } from '../../../src/kube/builtin.ts';
import {
  keyText,
  metadataOf,
  type KubeObject,
  type ObjectKey,
  type Resource,
} from '../../../src/kube/objects.ts';
import { formatMilli, parseMilli } from '../../../src/kube/quantity.ts';
import {
  keyPairs,
  vmImages,
  vmNetworks,
  ZONE_LABEL,
  type VirtualMachineImage,
} from './resources.ts';
import { parseReference, StillWaiting, type HarvesterSession } from './session.ts';

export interface Disk {
  storageClass: string;
  size: string;
  /** `namespace/name` */
  image?: string;
  bootOrder?: number;
}

export interface ResolvedMachine {
  keyPair: { name: string; publicKey: string };
  /** Each as `namespace/name`. */
  networks: string[];
  disks: Disk[];
  /** The failure domain, as a label that the VM's host must have. */
  domain?: { key: string; value: string };
}

type Volume = HarvesterMachineSpec['volumes'][number];

export const HOST_LABEL = 'kubernetes.io/hostname';
const GIB_IN_MILLI = 1024n ** 3n * 1000n;

const notFound = (reason: string, what: string, field: string): Stalled =>
  new Stalled(
    reason,
    `Harvester has no ${what}; correct ${field}, or add it and run "slipway retry"`,
  );

const lookUp = <T extends KubeObject>(
  { client }: HarvesterSession,
  resource: Resource<T>,
  key: ObjectKey,
): Promise<T | undefined> =>
  isObjectKey(key) ? client.get(resource, key) : Promise.resolve(undefined);

export async function resolveMachine(
  harvester: HarvesterSession,
  spec: HarvesterMachineSpec,
): Promise<ResolvedMachine> {
  const key = parseReference(harvester, spec.sshKeyPair);
  const keyPair = await lookUp(harvester, keyPairs, key);
  if (!keyPair) throw notFound('KeyPairNotFound', `key pair ${keyText(key)}`, 'sshKeyPair');
  return {
    keyPair: { name: keyText(key), publicKey: keyPair.spec.publicKey.trim() },
    networks: await Promise.all(spec.networks.map((network) => findNetwork(harvester, network))),
    disks: await Promise.all(spec.volumes.map((volume) => resolveDisk(harvester, volume))),
    domain: spec.failureDomain ? await findDomain(harvester, spec.failureDomain) : undefined,
  };
}

/** Keeps a replacement in the zone of the machine that it replaces, unless its template excludes that zone. */
export function confineToZone(
  resolved: ResolvedMachine,
  { nodeAffinity }: HarvesterMachineSpec,
  zone: string | undefined,
): ResolvedMachine {
  if (!zone || resolved.domain) return resolved;
  const terms =
    nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const excludesZone = ({ matchExpressions = [] }: (typeof terms)[number]): boolean =>
    matchExpressions.some(({ key, operator, values = [] }) => {
      if (key !== ZONE_LABEL) return false;
      return values.includes(zone) ? operator === 'NotIn' : operator === 'In';
    });
  if (terms.length > 0 && terms.every(excludesZone)) return resolved;
  return { ...resolved, domain: { key: ZONE_LABEL, value: zone } };
}

export async function findNetwork(harvester: HarvesterSession, reference: string): Promise<string> {
  const key = parseReference(harvester, reference);
  if (await lookUp(harvester, vmNetworks, key)) return keyText(key);
  throw notFound('NetworkNotFound', `VM network ${keyText(key)}`, 'its name');
}

/** Looks first for the display name, which Harvester's UI shows, and then for the object's name. */
async function findImage(
  harvester: HarvesterSession,
  reference: string,
): Promise<VirtualMachineImage> {
  const { namespace, name } = parseReference(harvester, reference);
  const images = isObjectKey({ namespace })
    ? await harvester.client.list(vmImages, { namespace })
    : [];
  const image =
    images.find(({ spec }) => spec.displayName === name) ??
    images.find(({ metadata }) => metadata.name === name);
  if (image) return image;
  const others = formatList(images.map(({ spec }) => spec.displayName));
  throw notFound(
    'ImageNotFound',
    `image ${name} in namespace ${namespace}${others && ` (it has ${others})`}`,
    'its name',
  );
}

async function resolveDisk(harvester: HarvesterSession, volume: Volume): Promise<Disk> {
  const disk =
    volume.volumeType === 'image'
      ? await resolveImageDisk(harvester, volume)
      : await resolveBlankDisk(harvester, volume);
  // In the spec, a bootOrder of 0 means unset. KubeVirt refuses that value.
  return { ...disk, bootOrder: volume.bootOrder || undefined };
}

/** The hub does not validate a ProvisionedCluster's templates, so an unset name is reported as not found. */
async function resolveImageDisk(
  harvester: HarvesterSession,
  { imageName = '', volumeSize }: Volume,
): Promise<Disk> {
  const { metadata, status: { storageClassName, virtualSize = 0 } = {} } = await findImage(
    harvester,
    imageName,
  );
  // Harvester has named an image's storage class in two ways, and a wrong guess leaves the disk Pending
  // forever.
  if (!storageClassName || (volumeSize === undefined && !virtualSize)) {
    throw new StillWaiting(`still waiting for Harvester to import image ${imageName}`);
  }
  const needed = BigInt(virtualSize) * 1000n;
  const roundedUp = formatMilli(((needed + GIB_IN_MILLI - 1n) / GIB_IN_MILLI) * GIB_IN_MILLI);
  if (volumeSize !== undefined && parseVolumeSize(volumeSize) < needed) {
    throw new Stalled(
      'DiskTooSmall',
      `image ${imageName} does not fit on a volumeSize of ${volumeSize}; set it to ${roundedUp} or more`,
    );
  }
  return {
    storageClass: storageClassName,
    size: String(volumeSize ?? roundedUp),
    image: keyText(metadata),
  };
}

async function resolveBlankDisk(
  harvester: HarvesterSession,
  { storageClass = '', volumeSize = '' }: Volume,
): Promise<Disk> {
  parseVolumeSize(volumeSize);
  if (await lookUp(harvester, storageClasses, { name: storageClass })) {
    return { storageClass, size: String(volumeSize) };
  }
  throw notFound(
    'StorageClassNotFound',
    `storage class ${storageClass}`,
    "the volume's storageClass",
  );
}

function parseVolumeSize(volumeSize: string | number): bigint {
  const size = parseMilli(String(volumeSize));
  if (size) return size;
  throw new Stalled(
    'InvalidSize',
    `the volumeSize ${JSON.stringify(volumeSize)} is not a quantity; write it like 40Gi`,
  );
}

async function findDomain(
  { client }: HarvesterSession,
  value: string,
): Promise<ResolvedMachine['domain']> {
  const hosts = (await client.list(metadataOf(nodes))).map(({ metadata }) => metadata.labels ?? {});
  const key = hosts.every((host) => host[ZONE_LABEL]) ? ZONE_LABEL : HOST_LABEL;
  const domains = [...new Set(hosts.flatMap((host) => host[key] ?? []))];
  if (domains.includes(value)) return { key, value };
  throw notFound(
    'FailureDomainNotFound',
    `${key === ZONE_LABEL ? 'zone' : 'host'} ${value} (it has ${formatList(domains)})`,
    'failureDomain',
  );
}
