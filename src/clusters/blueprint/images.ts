import type { AccountImage, CloudAccount } from '../../api/cloud-account.ts';
import { Stalled } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';

/** The account's images that serve a region. An entry without a region serves every region. */
export const imagesIn = ({ spec }: CloudAccount, region: string | undefined): AccountImage[] =>
  (spec.images ?? []).filter((image) => !region || !image.region || image.region === region);

export const isListedImage = ({ spec }: CloudAccount, name: string): boolean =>
  spec.images?.some((image) => image.name === name) ?? false;

export function chooseImage(account: CloudAccount, version: string, region?: string): AccountImage {
  const images = imagesIn(account, region);
  const chosen = images.find((image) => image.version === version);
  if (chosen) return chosen;
  const versions = formatList([...new Set(images.map((image) => image.version))], 10);
  const where = region ? ` in ${region}` : '';
  const alternative = versions ? `set the version to one of ${versions}, or ` : '';
  throw new Stalled(
    'ImageNotFound',
    `CloudAccount ${account.metadata.name} has no image for ${version}${where}; ${alternative}ask an administrator to add one to its spec.images`,
  );
}

/** Slipway cannot look inside an image, but the account may list the image for another version. */
export function checkImageVersion(account: CloudAccount, version: string, name: string): void {
  const listed = (account.spec.images ?? [])
    .filter((image) => image.name === name)
    .map((image) => image.version);
  if (listed.length === 0 || listed.includes(version)) return;
  throw new Stalled(
    'ImageMismatch',
    `CloudAccount ${account.metadata.name} lists the image ${name} for ${formatList(listed)}, not ${version}; change spec.version or the image`,
  );
}
