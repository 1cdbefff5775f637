import type { Image } from '@aws-sdk/client-ec2';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { DEFAULT_WORKERS, MASTERS } from '../../../src/clusters/pools/groups.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { toFilters } from './calls.ts';
import { fetchInstanceType } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { tagOf } from './tags.ts';

/** On Ubuntu 22.04 and later, these releases of image-builder install a cloud-init that fails on plain user data. */
const UNBOOTABLE_RELEASES = /^v0\.1\.4[1-8]$/;

/** A name with `*` gives the newest match that the machines can run, unless `earlier` is still among those. */
export async function findImage(aws: AwsSession, earlier?: string): Promise<Image> {
  const { ec2, cluster, account, settings } = aws;
  const { id, name, owner } = chooseImage(account, cluster.spec.version, settings.region);
  const query = id
    ? { ImageIds: [id] }
    : { Owners: [owner], Filters: toFilters({ name: required(name, "the image's name") }) };
  const found = await ec2.describeImages(query).catch(ignoringCodes(/^InvalidAMIID\./));
  const matches = (found?.Images ?? [])
    .filter(({ State }) => State === 'available')
    .toSorted(newestFirst);
  const runnable = await keepRunnable(aws, matches);
  // If no match is runnable, the check of the instance types says why.
  const chosen = runnable.find(({ ImageId }) => ImageId === earlier) ?? runnable[0] ?? matches[0];
  if (chosen) return chosen;
  throw new Stalled(
    'ImageNotFound',
    `${settings.region} has no available image ${id ?? `named ${name} of owner ${owner}`}; choose another region, or ask an administrator to correct spec.images of CloudAccount ${account.metadata.name}`,
  );
}

/** An image without a date sorts last. */
const newestFirst = (a: Image, b: Image): number =>
  (b.CreationDate ?? '').localeCompare(a.CreationDate ?? '');

/**
 * An image's name need not say its architecture, and image-builder's names do not. A cluster has one
 * image, and a pool that is added must not change it, so the pools have no say.
 */
async function keepRunnable(aws: AwsSession, images: Image[]): Promise<Image[]> {
  if (new Set(images.map(({ Architecture }) => Architecture)).size < 2) return images;
  const types = await Promise.all(
    [MASTERS, DEFAULT_WORKERS].map((group) => fetchInstanceType(aws, group)),
  );
  return images.filter(({ Architecture }) =>
    types.every(({ ProcessorInfo }) =>
      ProcessorInfo?.SupportedArchitectures?.some((supported) => supported === Architecture),
    ),
  );
}

/** Only an image's owner sees its tags, so this passes every image of another AWS account. */
export function checkBootable({ account, cluster }: AwsSession, image: Image): void {
  const release = tagOf(image, 'image_builder_version') ?? '';
  const isUbuntu = tagOf(image, 'distribution')?.toLowerCase() === 'ubuntu';
  const isTooOldForTheFault = Number(tagOf(image, 'distribution_version')) < 22;
  const isInUse = image.ImageId === cluster.status?.image;
  if (isInUse || !isUbuntu || isTooOldForTheFault || !UNBOOTABLE_RELEASES.test(release)) return;
  throw new Stalled(
    'ImageUnusable',
    `image ${image.ImageId} was built by image-builder ${release}, whose cloud-init cannot read a machine's user data; an administrator must build the image of CloudAccount ${account.metadata.name} with v0.1.49 or later, or remove its tag image_builder_version if its cloud-init was repaired`,
  );
}
