import type { Distribution } from '../../api/distribution.ts';
import type { Member } from '../../members/cluster/member.ts';
import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import { mayReach, type Sender } from './rights.ts';

export type Targets = Distribution['spec']['targets'];

export const namedTargets = (targets: Targets): string[] =>
  targets.includedClusters?.list?.map(({ name }) => name) ?? [];

/** `all` counts only when no cluster is named. */
export const selectsAll = (targets: Targets): boolean =>
  targets.all === true && namedTargets(targets).length === 0;

/** An Offline cluster is an approved one that has stopped answering, so it stays among `all`. */
export const isApprovedOrOffline = ({ state }: Member): boolean =>
  state === 'Approved' || state === 'Offline';

/** The clusters that are to hold copies. A named one is included even if it is not registered. */
export function targetsOf(targets: Targets, sender: Sender, fleet: readonly Member[]): string[] {
  if (!selectsAll(targets)) return [...new Set(namedTargets(targets))];
  return fleet
    .filter(
      (member) =>
        isApprovedOrOffline(member) &&
        member.identityProblem?.reason !== SAME_CLUSTER &&
        mayReach(sender, member),
    )
    .map(({ name }) => name);
}
