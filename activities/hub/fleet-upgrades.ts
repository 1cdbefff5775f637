import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { digest } from '../../src/digest.ts';
import { Superseded } from '../../src/domain/failures.ts';
import { annotations } from '../../src/domain/names.ts';
import { isOlder } from '../../src/domain/versions.ts';
import { hasCode } from '../../src/kube/errors.ts';
import {
  attemptOf,
  campaignOf,
  fleetUpgradeLifecycle,
  type FleetProgress,
} from '../../src/lifecycles/fleet-upgrade.ts';
import { candidatesOf, markFor } from '../../src/upgrades/candidates.ts';
import { nextOpening } from '../../src/upgrades/windows.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { standing } from './standing.ts';

export const fleetUpgradeActivities = ({ hub, reader }: Dependencies) => ({
  /** A new version starts from the first stage, and a retry gives every deadline anew. */
  async fleetProgressOf(ticket: Ticket): Promise<FleetProgress> {
    const upgrade = await standing(hub, fleetUpgradeLifecycle, ticket);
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
  async startUpgrades(ticket: Ticket, names: string[]): Promise<number | undefined> {
    const upgrade = await standing(hub, fleetUpgradeLifecycle, ticket);
    const now = Date.now();
    const opensAt = nextOpening(upgrade.spec, now);
    if (opensAt > now) return opensAt;
    const candidates = await candidatesOf(upgrade, reader);
    // These were chosen for how all the others stood.
    if (digest([ticket.revision, campaignOf(upgrade, candidates)]) !== ticket.inputs) {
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
