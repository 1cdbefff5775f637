import type { Distribution } from '../../api/distribution.ts';
import type { Member } from '../../members/cluster/member.ts';
import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { mayReach, type Sender } from './rights.ts';

export type Targets = Distribution['spec']['targets'];

export const namedTargets = (targets: Targets): string[] =>
  targets.includedClusters?.list?.map(({ name }) => name) ?? [];

/** Whether the targets follow the fleet, by `all` or by a selector. `all` counts only when no cluster is named. */
export const followsFleet = (targets: Targets): boolean =>
  (targets.all === true || targets.selector !== undefined) && namedTargets(targets).length === 0;

/** Whether `all` or the selector covers the cluster, whatever its state and whoever it is open to. */
export const covers = (targets: Targets, cluster: Selectable): boolean =>
  followsFleet(targets) && selects(targets.selector, cluster);

/** An Offline cluster is an approved one that has stopped answering, so it stays among `all`. */
export const isApprovedOrOffline = ({ state }: Member): boolean =>
  state === 'Approved' || state === 'Offline';

/** The clusters that are to hold copies. A named one is included even if it is not registered. */
export function targetsOf(targets: Targets, sender: Sender, fleet: readonly Member[]): string[] {
  if (!followsFleet(targets)) return [...new Set(namedTargets(targets))];
  return fleet
    .filter(
      (member) =>
        selects(targets.selector, member) &&
        isApprovedOrOffline(member) &&
        member.identityProblem?.reason !== SAME_CLUSTER &&
        mayReach(sender, member),
    )
    .map(({ name }) => name);
}
