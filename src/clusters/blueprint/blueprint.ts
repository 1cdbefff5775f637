import { z } from 'zod';
import type { AccountImage, CloudAccount } from '../../api/cloud-account.ts';
import { annotations } from '../../api/names.ts';
import type { MachineGroup, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { parseStoredJson } from '../../common/stored-json.ts';
import { keyText } from '../../kube/objects.ts';
import type { AddressRanges, ClusterSpec, Platform, Platforms } from '../platform.ts';
import { groupsOf, MASTERS } from '../pools/groups.ts';
import { chooseImage, imagesIn } from './images.ts';
import { upgradePath } from './upgrade-path.ts';

/** All that a cluster is built from. */
export interface Blueprint {
  cluster: ProvisionedCluster;
  account: CloudAccount;
  platform: Platform;
}

export const blueprintOf = (
  cluster: ProvisionedCluster,
  account: CloudAccount,
  platforms: Platforms,
): Blueprint => ({ cluster, account, platform: platforms[cluster.spec.provider] });

export function rangesOf({ cluster: { spec }, account, platform }: Blueprint): AddressRanges {
  const { podCIDR, serviceCIDR } = spec.ranges ?? platform.defaultRangesOf(spec, account);
  return { podCIDR, serviceCIDR };
}

/** The account's images that this cluster can boot. */
export const imagesFor = ({ cluster, account, platform }: Blueprint): AccountImage[] =>
  imagesIn(account, platform.imageRegionOf?.(cluster.spec));

const namedImagesOf = (spec: ClusterSpec, group: MachineGroup, platform: Platform): string[] =>
  [spec.image, platform.namedImageOf?.(spec, group)].filter((name): name is string =>
    Boolean(name),
  );

/**
 * The Kubernetes version of each image that the spec names. Slipway cannot look inside an image, so
 * it assumes the version that the spec had when it first named the image.
 */
export function imageVersionsOf(
  { metadata, spec }: ProvisionedCluster,
  platform: Platform,
): Record<string, string> {
  const stored = parseStoredJson(
    metadata.annotations?.[annotations.imageVersions] ?? '{}',
    z.record(z.string(), z.string()),
    {
      source: `the annotation ${annotations.imageVersions} of ProvisionedCluster ${keyText(metadata)}`,
      remedy: 'correct it to a JSON object that maps each image to its Kubernetes version',
    },
  );
  const recorded = new Map(Object.entries(stored));
  const names = groupsOf(spec).flatMap((group) => namedImagesOf(spec, group, platform));
  return Object.fromEntries(names.map((name) => [name, recorded.get(name) ?? spec.version]));
}

/** The image that the spec names for this version, if any. The account's list overrules the assumed version. */
function namedImageFor(
  { cluster, account, platform }: Blueprint,
  group: MachineGroup,
  version: string,
): string | undefined {
  const assumed = imageVersionsOf(cluster, platform);
  return namedImagesOf(cluster.spec, group, platform).find((name) => {
    const entries = (account.spec.images ?? []).filter(
      (image) => (image.id ?? image.name) === name,
    );
    return entries.length > 0
      ? entries.some((image) => image.version === version)
      : assumed[name] === version;
  });
}

/**
 * The blueprint for machines of one version. A spec has a single version, but an upgrade makes
 * machines of each version on the way.
 */
export function atVersion(blueprint: Blueprint, version: string): Blueprint {
  const { cluster, account, platform } = blueprint;
  const namedImageOf = (group: MachineGroup) => namedImageFor(blueprint, group, version);
  const mastersImage = namedImageOf(MASTERS);
  const spec = { ...cluster.spec, version };
  // The first entry for a version is chosen, so the named image goes in front.
  const preferred: AccountImage[] = mastersImage
    ? [{ version, owner: 'self', [platform.imageField]: mastersImage }]
    : [];
  const images = [...preferred, ...(account.spec.images ?? [])];
  return {
    cluster: { ...cluster, spec: platform.withImages?.(spec, namedImageOf, account) ?? spec },
    account: { ...account, spec: { ...account.spec, images } },
    platform,
  };
}

/**
 * The settings whose change replaces a machine, besides its version. The account's image is left out,
 * or one edit there would replace the machines of a whole fleet at once.
 */
export const shapeOf = (
  { spec }: ProvisionedCluster,
  group: MachineGroup,
  platform: Platform,
): unknown => [platform.shapeOf(spec, group), spec.image];

/** The versions on the way to `target`. Stalls if there is no such way, or an image is missing. */
export function pathTo(blueprint: Blueprint, target: string): string[] {
  const { spec, status } = blueprint.cluster;
  const { version = spec.version, controlPlaneVersion = version } = status ?? {};
  const available = imagesFor(blueprint).map((image) => image.version);
  const path = upgradePath({ version, controlPlaneVersion, target, available });
  const region = blueprint.platform.imageRegionOf?.(spec);
  for (const step of path) chooseImage(atVersion(blueprint, step).account, step, region);
  return path;
}
