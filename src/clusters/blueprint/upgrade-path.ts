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
 * The versions that the masters take in turn, ending with the target. An unfinished minor is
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

/** From this minor a kubelet may be three minors older than the API server, and before it two. */
const FIRST_MINOR_WITH_WIDER_SKEW = 25;

/** Whether Kubernetes' skew policy lets a worker stay on its version under such a master. kube-proxy has the same limit. */
export function mayRunUnder(workerVersion: string, masterVersion: string): boolean {
  const minor = minorOf(workerVersion);
  return minorOf(masterVersion) - minor <= (minor >= FIRST_MINOR_WITH_WIDER_SKEW ? 3 : 2);
}

export interface UpgradeStage {
  version: string;
  /** If false, only the masters take this version. */
  includesWorkers: boolean;
}

/** Workers take the last version of the path, and an earlier one only if the masters could not go on otherwise. */
export function stagesOf(path: readonly string[], oldestWorkerVersion: string): UpgradeStage[] {
  let workerVersion = oldestWorkerVersion;
  return path.map((version, index) => {
    const next = path[index + 1];
    const includesWorkers = !next || !mayRunUnder(workerVersion, next);
    if (includesWorkers) workerVersion = version;
    return { version, includesWorkers };
  });
}
