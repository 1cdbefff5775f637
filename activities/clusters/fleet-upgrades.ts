import { annotations } from '../../src/api/names.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { candidatesOf, markFor } from '../../src/clusters/fleet-upgrades/candidates.ts';
import {
  attemptOf,
  campaignOf,
  type FleetProgress,
} from '../../src/clusters/fleet-upgrades/lifecycle.ts';
import { nextOpening } from '../../src/clusters/fleet-upgrades/windows.ts';
import { digest } from '../../src/common/digest.ts';
import { Superseded } from '../../src/common/failures.ts';
import { isOlder } from '../../src/common/versions.ts';
import { hasCode } from '../../src/kube/errors.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { platforms } from '../providers/index.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { ClusterDependencies } from './dependencies.ts';
import { fleetUpgradeLifecycle } from './lifecycles.ts';

export const fleetUpgradeActivities = ({ hub, reader }: ClusterDependencies) => ({
  /** A new version starts from the first stage, and a retry gives every deadline anew. */
  async fleetProgressOf(precondition: Precondition): Promise<FleetProgress> {
    const upgrade = await getIfCurrent(hub, fleetUpgradeLifecycle, precondition);
    const { version, attempt, passed, stage, soakingSince, clusters = [] } = upgrade.status ?? {};
    if (version !== upgrade.spec.version) return {};
    return {
      passed,
      stage,
      soakingSince,
      clusters: attempt === attemptOf(upgrade) ? clusters.filter(({ since }) => since) : [],
    };
  },

  /** Sets the version of these clusters. Outside the windows it only returns when the next one opens. */
  async startUpgrades(precondition: Precondition, names: string[]): Promise<number | undefined> {
    const upgrade = await getIfCurrent(hub, fleetUpgradeLifecycle, precondition);
    const now = Date.now();
    const opensAt = nextOpening(upgrade.spec, now);
    if (opensAt > now) return opensAt;
    const candidates = await candidatesOf(upgrade, reader, platforms);
    // These were chosen for how all the others stood.
    if (
      digest([precondition.revision, campaignOf(upgrade, candidates)]) !== precondition.inputsDigest
    ) {
      throw new Superseded();
    }
    for (const candidate of candidates.filter(({ name }) => names.includes(name))) {
      const { metadata, spec } = candidate.cluster;
      const isRetry = !isOlder(spec.version, upgrade.spec.version);
      await hub
        .patch(provisionedClusters, metadata, {
          metadata: {
            resourceVersion: metadata.resourceVersion,
            annotations: {
              [annotations.upgradedBy]: markFor(upgrade, candidate),
              ...(isRetry && { [annotations.retry]: new Date().toISOString() }),
            },
          },
          ...(!isRetry && { spec: { version: upgrade.spec.version } }),
        })
        .catch((error: unknown) => {
          throw hasCode(error, 404, 409) ? new Superseded() : error;
        });
    }
    return undefined;
  },
});
