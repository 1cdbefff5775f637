import { countOf } from '../../common/text.ts';
import { DAY_MS } from '../../common/time.ts';
import { portionOf } from '../../runtime/stages/waves.ts';
import type { Policy } from '../accounts/operations.ts';
import { mayLeave } from '../kubeadm/etcd-quorum.ts';
import {
  waitBecause,
  inService,
  joiningVersion,
  describeSymptoms,
  type Action,
  type MachineOrder,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { layoutOf, subtractZones, zonesOf } from './zones.ts';

/** Replaces machines that are broken, or says why not. Undefined if all are healthy. */
export function nextRepair(survey: ObservedState, policy: Policy): Action | undefined {
  const { machines, etcd, repairs, outageEndedAt = 0, now } = survey;
  const serving = inService(machines);
  const ailing = serving.filter(({ symptom: trouble }) => trouble);
  if (ailing.length === 0) return undefined;
  const troubles = describeSymptoms(ailing);
  if (ailing.length > Math.max(portionOf(policy.maxUnhealthy, serving.length), 1)) {
    return waitBecause(
      'TooManyUnhealthy',
      `${ailing.length} of ${serving.length} machines are unhealthy, which points to a common cause, so none is replaced (${troubles}); mend that, or raise operations.maxUnhealthy`,
    );
  }

  // After an outage machines come back one by one, and the last must get its time too.
  const dueAt = ({ isGone, unhealthySince }: ObservedMachine): number =>
    isGone
      ? now
      : Math.max(unhealthySince ? Date.parse(unhealthySince) : now, outageEndedAt) +
        policy.repairAfterSeconds * 1000;
  const broken = ailing.filter((machine) => dueAt(machine) <= now);
  if (policy.maxRepairsPerDay === 0) {
    return waitBecause(
      'Degraded',
      `${troubles}; operations.maxRepairsPerDay is 0, so nothing is replaced`,
    );
  }
  if (broken.length === 0) {
    const until = Math.min(...ailing.map(dueAt));
    return waitBecause(
      'Degraded',
      `${troubles}; unless that passes, it is replaced at ${new Date(until).toISOString()}`,
      until,
    );
  }

  const master = broken.find(
    ({ role, nodeName }) =>
      role === 'master' && etcd && mayLeave(etcd, nodeName) && hasSoundMajority(survey),
  );
  const chosen = master ? [master] : broken.filter(({ role }) => role === 'worker');
  if (chosen.length === 0) {
    return waitBecause(
      'QuorumAtRisk',
      `${troubles}, and the other masters are not known to be a healthy majority, so it is not replaced; bring a master back`,
    );
  }
  // One that is Draining has been counted.
  let left = policy.maxRepairsPerDay - repairs.length;
  const allowed = chosen.filter(({ phase }) => phase === 'Draining' || left-- > 0);
  if (allowed.length === 0) {
    return waitBecause(
      'RepairLimitReached',
      `${troubles}, but it has had ${countOf(repairs.length, 'repair')} within a day; find the cause, then run "slipway retry"`,
      Math.min(...repairs) + DAY_MS,
    );
  }
  if (survey.launchProblem) {
    return waitBecause(
      'CannotReplace',
      `${troubles}, and stays because its replacement cannot be launched: ${survey.launchProblem}`,
    );
  }
  return { do: 'retire', machines: allowed, replacements: replacementsFor(allowed, survey) };
}

/** etcd may be well on masters whose API servers are not, and no replacement could join those. */
function hasSoundMajority({ machines, wanted }: ObservedState): boolean {
  const masters = inService(machines, 'master');
  const sound = masters.filter(({ symptom: trouble }) => !trouble).length;
  return 2 * sound >= masters.length && 2 * sound > Math.min(wanted.master, masters.length);
}

/** They are recorded with the removal, so that no crash can leave the cluster short. */
function replacementsFor(leaving: ObservedMachine[], survey: ObservedState): MachineOrder[] {
  const { machines, wanted } = survey;
  const role = leaving[0]?.role ?? 'worker';
  const version = joiningVersion(machines, role);
  const staying = machines.filter(
    (machine) =>
      machine.role === role &&
      !leaving.includes(machine) &&
      machine.phase !== 'Failed' &&
      machine.phase !== 'Removing',
  );
  const layout = layoutOf(survey, role);
  const vacant = subtractZones(layout, zonesOf(staying));
  // One that is Draining has had its replacement ordered, if it needs one.
  const lost = leaving.filter(({ phase }) => phase !== 'Draining');
  const vacantBefore = subtractZones(vacant, zonesOf(lost));
  const vacated = subtractZones(vacant, vacantBefore);
  // A surge in another zone makes up the number, but not for the zone.
  const isShrinking = layout.length > wanted[role];
  const needed = Math.max(wanted[role] - staying.length, isShrinking ? 0 : vacated.length);
  const length = Math.min(lost.length, needed);
  const zones = [...vacated, ...vacantBefore];
  return version
    ? Array.from({ length }, (_, index) => ({ role, version, zone: zones[index] }))
    : [];
}
