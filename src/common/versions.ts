import { Stalled } from './failures.ts';

/** Before it, each minor had a kubelet ConfigMap and roles of its own. */
const OLDEST_UPGRADABLE_MINOR = 24;

export const minorOf = (version: string): number => Number(version.split('.')[1]);

const patchOf = (version: string): number => Number.parseInt(version.split('.')[2] ?? '0', 10);

const compareVersions = (a: string, b: string): number =>
  minorOf(a) - minorOf(b) || patchOf(a) - patchOf(b);

export const isOlder = (a: string, b: string): boolean => compareVersions(a, b) < 0;

export const oldestOf = (versions: readonly string[]): string | undefined =>
  versions.toSorted(compareVersions)[0];

export const newestOf = (versions: readonly string[]): string | undefined =>
  versions.toSorted(compareVersions).at(-1);

/** Without what a vendor adds, such as `-eks-1`. */
export const plainVersion = (reported: string): string => reported.replace(/[-+].*/, '');

export interface Journey {
  /** Of the oldest machine. */
  version: string;
  /** Of the newest master. */
  controlPlaneVersion: string;
  target: string;
  /** The versions that there are images for. */
  available: readonly string[];
}

/**
 * The versions that every machine takes in turn, ending with the target. An unfinished minor is
 * finished first, and each minor on the way is taken at its newest patch.
 */
export function upgradePath({
  version,
  controlPlaneVersion,
  target,
  available,
}: Journey): string[] {
  if (isOlder(target, controlPlaneVersion)) {
    throw new Stalled(
      'Downgrade',
      `a master is on ${controlPlaneVersion} already, and cannot go back to ${target}; ask for ${controlPlaneVersion} or later`,
    );
  }
  if (version !== target && minorOf(version) < OLDEST_UPGRADABLE_MINOR) {
    throw new Stalled(
      'VersionNotSupported',
      `${version} is too old to upgrade; claim a new cluster, since upgrades start from v1.${OLDEST_UPGRADABLE_MINOR}`,
    );
  }
  const isUnfinished = minorOf(version) < minorOf(controlPlaneVersion);
  const path =
    isUnfinished && minorOf(controlPlaneVersion) < minorOf(target) ? [controlPlaneVersion] : [];
  for (let minor = minorOf(controlPlaneVersion) + 1; minor < minorOf(target); minor++) {
    const step = newestOf(available.filter((each) => minorOf(each) === minor));
    if (!step) {
      throw new Stalled(
        'ImageNotFound',
        `the way to ${target} leads through v1.${minor}, for which the account has no image; ask an administrator to add one to its spec.images`,
      );
    }
    path.push(step);
  }
  return [...path, target];
}
