import { countOf } from '../../common/text.ts';
import { DAY_MS } from '../../common/time.ts';
import { portionOf } from '../../runtime/stages/waves.ts';
import type { Policy } from '../accounts/operations.ts';
import { mayLeave } from '../kubeadm/etcd-quorum.ts';
import { inGroup, MASTERS } from '../pools/groups.ts';
import { targetFor, type GroupTarget } from './targets.ts';
import { waitBecause, type Action, type MachineOrder } from './actions.ts';
import { inService, isDiscarded, joiningVersion } from './machines.ts';
import { describeSymptoms, type ObservedMachine, type ObservedState } from './observed-state.ts';
import { layoutOf, subtractZones, zonesOf } from './zones.ts';

/** Replaces machines that are broken, or says why they stay. Undefined if all machines are healthy. */
export function nextRepair(state: ObservedState, policy: Policy): Action | undefined {
  const { machines, etcd, repairs, now } = state;
  const serving = inService(machines);
  const unhealthy = serving.filter(({ symptom }) => symptom);
  if (unhealthy.length === 0) return undefined;
  const symptoms = describeSymptoms(unhealthy);
  if (unhealthy.length > Math.max(portionOf(policy.maxUnhealthy, serving.length), 1)) {
    return waitBecause(
      'TooManyUnhealthy',
      `${unhealthy.length} of ${serving.length} machines are unhealthy (${symptoms}). That points to a common cause, so Slipway replaces none of them; fix the cause, or raise operations.maxUnhealthy`,
    );
  }
  if (policy.maxRepairsPerDay === 0) {
    return waitBecause(
      'Degraded',
      `${symptoms}; operations.maxRepairsPerDay is 0, so Slipway replaces no machine`,
    );
  }

  const broken = unhealthy.filter((machine) => repairTimeOf(machine, state, policy) <= now);
  if (broken.length === 0) {
    const until = Math.min(...unhealthy.map((machine) => repairTimeOf(machine, state, policy)));
    return waitBecause(
      'Degraded',
      `${symptoms}; a machine that has not recovered by ${new Date(until).toISOString()} is replaced`,
      until,
    );
  }

  const master = broken.find(
    ({ role, nodeName }) =>
      role === 'master' && etcd && mayLeave(etcd, nodeName) && hasHealthyMajority(state),
  );
  const chosen = master ? [master] : broken.filter(({ role }) => role === 'worker');
  if (chosen.length === 0) {
    return waitBecause(
      'QuorumAtRisk',
      `${symptoms}. Slipway replaces a master only while the others are known to be a healthy majority; bring a master back`,
    );
  }
  const allowed = withinLimit(chosen, policy.maxRepairsPerDay - repairs.length);
  if (allowed.length === 0) {
    return waitBecause(
      'RepairLimitReached',
      `${symptoms}, but the cluster has had ${countOf(repairs.length, 'repair')} within a day, which is all that operations.maxRepairsPerDay allows; find the cause, then run "slipway retry"`,
      Math.min(...repairs) + DAY_MS,
    );
  }
  if (state.launchError) {
    return waitBecause(
      'CannotReplace',
      `${symptoms}, but Slipway removes no machine while a replacement cannot be launched: ${state.launchError}`,
    );
  }
  const replacements = state.targets.flatMap((target) =>
    replacementsFor(inGroup(allowed, target), state, target),
  );
  return { type: 'retire', machines: allowed, replacements };
}

function repairTimeOf(
  { isGone, unhealthySince }: ObservedMachine,
  { outageEndedAt = 0, now }: ObservedState,
  { repairAfterSeconds }: Policy,
): number {
  if (isGone) return now;
  // After an outage the machines come back one by one, and the last must get its full time too.
  const since = Math.max(unhealthySince ? Date.parse(unhealthySince) : now, outageEndedAt);
  return since + repairAfterSeconds * 1000;
}

/** A Draining machine is always allowed, because its repair was counted when the drain began. */
function withinLimit(machines: ObservedMachine[], repairsLeft: number): ObservedMachine[] {
  const begun = machines.filter(({ phase }) => phase === 'Draining');
  const added = machines
    .filter((machine) => !begun.includes(machine))
    .slice(0, Math.max(repairsLeft, 0));
  return machines.filter((machine) => begun.includes(machine) || added.includes(machine));
}

/** etcd may be healthy on masters whose API servers are not, and no replacement could join those. */
function hasHealthyMajority({ machines, targets }: ObservedState): boolean {
  const wanted = targetFor(targets, MASTERS).count;
  const masters = inService(machines, 'master');
  const healthy = masters.filter(({ symptom }) => !symptom).length;
  return 2 * healthy >= masters.length && 2 * healthy > Math.min(wanted, masters.length);
}

/** Replacements are recorded together with the removal, so that no crash can leave the cluster short. */
function replacementsFor(
  leaving: ObservedMachine[],
  state: ObservedState,
  target: GroupTarget,
): MachineOrder[] {
  const { machines } = state;
  const { role, pool, count } = target;
  const version = joiningVersion(machines, role);
  if (!version) return [];
  const staying = inGroup(machines, target).filter(
    (machine) => !leaving.includes(machine) && !isDiscarded(machine),
  );
  const layout = layoutOf(state, target);
  const vacant = subtractZones(layout, zonesOf(staying));
  // If a Draining machine needs a replacement, that was ordered when its drain began.
  const lost = leaving.filter(({ phase }) => phase !== 'Draining');
  const vacantBefore = subtractZones(vacant, zonesOf(lost));
  const vacated = subtractZones(vacant, vacantBefore);
  // A surge machine in another zone makes up the number, but the vacated zone still needs a machine.
  const isShrinking = layout.length > count;
  const needed = Math.max(count - staying.length, isShrinking ? 0 : vacated.length);
  const length = Math.min(lost.length, needed);
  const zones = [...vacated, ...vacantBefore];
  return Array.from({ length }, (_, index) => ({ role, pool, version, zone: zones[index] }));
}
