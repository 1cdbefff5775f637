import type { FleetUpgrade } from '../../src/api/fleet-upgrade.ts';
import { annotations } from '../../src/api/names.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import {
  assessCluster,
  planFleetUpgrade,
  type FleetPlan,
} from '../../src/clusters/fleet-upgrades/assessment.ts';
import { inputsOfRunningUpgrade } from '../../src/clusters/fleet-upgrades/inputs.ts';
import {
  fetchSelectedClusters,
  type SelectedCluster,
} from '../../src/clusters/fleet-upgrades/selection.ts';
import {
  endingOf,
  recordedProgressOf,
  type FleetEnding,
  type FleetProgress,
} from '../../src/clusters/fleet-upgrades/status.ts';
import { newUpgradeMark } from '../../src/clusters/fleet-upgrades/upgrade-mark.ts';
import { nextOpening } from '../../src/clusters/fleet-upgrades/windows.ts';
import { Superseded } from '../../src/common/failures.ts';
import { isOlder } from '../../src/common/versions.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { hasCode } from '../../src/kube/errors.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { platforms } from '../providers/index.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import { checkSameInputs, getIfCurrent } from '../runtime/precondition.ts';
import { fleetUpgradeLifecycle } from './lifecycles.ts';

export type FleetCheck =
  | { version: string; ending: FleetEnding }
  | { version: string; ending?: undefined; fleet: FleetPlan; recorded: FleetProgress };

export function fleetUpgradeActivities({ hub, reader }: Dependencies) {
  /** Which clusters start next depends on the state of all of them, so any change supersedes the step. */
  async function fetchIfUnchanged(
    upgrade: FleetUpgrade,
    precondition: Precondition,
  ): Promise<SelectedCluster[]> {
    const selected = await fetchSelectedClusters(upgrade, reader, platforms);
    checkSameInputs(precondition, inputsOfRunningUpgrade(upgrade, selected));
    return selected;
  }

  return {
    async checkFleet(precondition: Precondition<'FleetUpgrade'>): Promise<FleetCheck> {
      const upgrade = await getIfCurrent(hub, fleetUpgradeLifecycle, precondition);
      const { version } = upgrade.spec;
      const ending = endingOf(upgrade);
      if (ending) return { version, ending };
      const selected = await fetchIfUnchanged(upgrade, precondition);
      const assessed = selected.map((cluster) => assessCluster(upgrade, cluster));
      return {
        version,
        fleet: planFleetUpgrade(upgrade, assessed),
        recorded: recordedProgressOf(upgrade),
      };
    },

    /** Sets the version of the named clusters. Outside the maintenance windows it changes nothing. */
    async startUpgrades(
      precondition: Precondition<'FleetUpgrade'>,
      names: string[],
    ): Promise<{ windowOpensAt?: number }> {
      const upgrade = await getIfCurrent(hub, fleetUpgradeLifecycle, precondition);
      const now = Date.now();
      const windowOpensAt = nextOpening(upgrade.spec, now);
      if (windowOpensAt > now) return { windowOpensAt };
      for (const selected of await fetchIfUnchanged(upgrade, precondition)) {
        if (names.includes(selected.name)) await startUpgrade(hub, upgrade, selected);
      }
      return {};
    },
  };
}

/** A cluster whose spec has the version already has stalled on the way there, and gets a retry instead. */
async function startUpgrade(
  hub: KubeClient,
  upgrade: FleetUpgrade,
  selected: SelectedCluster,
): Promise<void> {
  const { metadata, spec } = selected.cluster;
  const { version } = upgrade.spec;
  const isRetry = !isOlder(spec.version, version);
  try {
    await hub.patch(provisionedClusters, metadata, {
      metadata: {
        resourceVersion: metadata.resourceVersion,
        annotations: {
          [annotations.upgradedBy]: newUpgradeMark(upgrade, selected),
          ...(isRetry && { [annotations.retry]: new Date().toISOString() }),
        },
      },
      ...(!isRetry && { spec: { version } }),
    });
  } catch (error) {
    throw hasCode(error, 404, 409) ? new Superseded() : error;
  }
}
