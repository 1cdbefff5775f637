// What an upgrade does to the machines that a cluster has now.
import type { MachineRole, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { isOlder, oldestOf } from '../../common/versions.ts';
import { stagesOf, type UpgradeStage } from '../blueprint/upgrade-path.ts';
import { inGroup } from '../pools/groups.ts';
import { targetsOf } from './targets.ts';
import { inService, versionsOf } from './machines.ts';

export interface CountedStage extends UpgradeStage {
  /** How many machines of each role the stage replaces. */
  replaces: Record<MachineRole, number>;
}

/** `path` is the result of `pathTo`. An autoscaled pool counts with the size that it has now. */
export function upgradeStagesOf(
  cluster: ProvisionedCluster,
  path: readonly string[],
): CountedStage[] {
  const { spec, status: { machines = [], version: oldest = spec.version } = {} } = cluster;
  const groups = targetsOf(cluster).map((target) => ({
    ...target,
    versions: inService(inGroup(machines, target)).map(({ version }) => version ?? oldest),
  }));
  /** Takes the role's groups to `version`, and counts the machines that get a successor. */
  const advance = (role: MachineRole, version: string): number => {
    let replaced = 0;
    for (const group of groups.filter((each) => each.role === role)) {
      const outdated = group.versions.filter((each) => isOlder(each, version)).length;
      const upToDate = group.versions.length - outdated;
      replaced += Math.min(outdated, Math.max(group.count - upToDate, 0));
      group.versions = Array.from({ length: group.count }, () => version);
    }
    return replaced;
  };
  return stagesOf(path, oldestOf(versionsOf(machines, 'worker')) ?? oldest).map((stage) => ({
    ...stage,
    replaces: {
      master: advance('master', stage.version),
      worker: stage.includesWorkers ? advance('worker', stage.version) : 0,
    },
  }));
}
