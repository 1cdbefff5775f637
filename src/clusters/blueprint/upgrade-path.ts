import { Stalled } from '../../common/failures.ts';
import { isOlder, minorOf, newestOf } from '../../common/versions.ts';

/** Before it, each minor had a kubelet ConfigMap and roles of its own. */
const OLDEST_UPGRADABLE_MINOR = 24;

export interface UpgradeRequest {
  /** The version of the oldest machine. */
  version: string;
  /** The version of the newest master. */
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
}: UpgradeRequest): string[] {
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
