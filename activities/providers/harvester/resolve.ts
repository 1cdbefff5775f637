// Finds the objects on Harvester that a machine's spec names.
import { isObjectKey } from '../../../src/api/fields.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { storageClasses } from '../../../src/kube/builtin.ts';
import {
  keyText,
  type KubeObject,
  type ObjectKey,
  type Resource,
} from '../../../src/kube/objects.ts';
import { formatMilli, parseMilli } from '../../../src/kube/quantity.ts';
import { findDiskMode, type DiskMode } from './disk-modes.ts';
import { fetchFailureDomains, findDomain, type Placement } from './placement.ts';
import { keyPairs, vmImages, vmNetworks, type VirtualMachineImage } from './resources.ts';
import { parseReference, StillWaiting, type HarvesterSession } from './session.ts';

export interface Disk extends DiskMode {
  storageClass: string;
  size: string;
  /** `namespace/name` */
  image?: string;
  bootOrder?: number;
}

export interface ResolvedMachine extends Placement {
  keyPair: { name: string; publicKey: string };
  /** Each as `namespace/name`. */
  networks: string[];
  disks: Disk[];
}

type Volume = HarvesterMachineSpec['volumes'][number];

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
    domain: spec.failureDomain
      ? findDomain(await fetchFailureDomains(harvester), spec.failureDomain)
      : undefined,
  };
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
  const image = await findImage(harvester, imageName);
  checkImported(image, imageName);
  const { metadata, status: { storageClassName, virtualSize = 0 } = {} } = image;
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
    ...(await resolveStorage(harvester, storageClassName, `image ${imageName}`)),
    size: String(volumeSize ?? roundedUp),
    image: keyText(metadata),
  };
}

/** An image has its storage class and its size long before it has its data. */
function checkImported({ status }: VirtualMachineImage, name: string): void {
  const [imported, gaveUp] = ['Imported', 'RetryLimitExceeded'].map((type) =>
    status?.conditions?.find((condition) => condition.type === type),
  );
  if (imported?.status === 'True') return;
  // A failed upload is never tried again, and so has no word on retries.
  if (gaveUp ? gaveUp.status === 'True' : imported?.status === 'False') {
    throw new Stalled(
      'ImageFailed',
      `Harvester could not import image ${name} (${imported?.message || gaveUp?.message || 'it gives no cause'}); import it again, then run "slipway retry"`,
    );
  }
  throw new StillWaiting(
    `still waiting for Harvester to import image ${name} (${status?.progress ?? 0}% done)`,
  );
}

async function resolveBlankDisk(
  harvester: HarvesterSession,
  { storageClass = '', volumeSize = '' }: Volume,
): Promise<Disk> {
  parseVolumeSize(volumeSize);
  const storage = await resolveStorage(harvester, storageClass, "the volume's storageClass");
  return { ...storage, size: String(volumeSize) };
}

async function resolveStorage(
  harvester: HarvesterSession,
  name: string,
  field: string,
): Promise<DiskMode & Pick<Disk, 'storageClass'>> {
  const storageClass = await lookUp(harvester, storageClasses, { name });
  if (!storageClass) throw notFound('StorageClassNotFound', `storage class ${name}`, field);
  return { storageClass: name, ...(await findDiskMode(harvester, storageClass)) };
}

function parseVolumeSize(volumeSize: string | number): bigint {
  const size = parseMilli(String(volumeSize));
  if (size) return size;
  throw new Stalled(
    'InvalidSize',
    `the volumeSize ${JSON.stringify(volumeSize)} is not a quantity; write it like 40Gi`,
  );
}
