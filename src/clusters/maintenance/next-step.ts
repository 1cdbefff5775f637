// What the workflow is told once the planner's action is recorded in status.
import type { Machine } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import { asRepair, type Action, type Blocker } from './actions.ts';
import { needsReplacing, type Goal } from './goals.ts';
import { inService } from './machines.ts';
import { describeSymptoms, isDueForRenewal, type ObservedState } from './observed-state.ts';

/** Machines to add or retire, by name. Their entries in status already say so. */
export interface MachineChange extends Pick<Report, 'reason' | 'message'> {
  type: 'add' | 'retire';
  machines: string[];
}

/** There is nothing more to do for now. */
export interface Idle {
  type: 'idle';
  blocker?: Blocker;
  /** Whether the spec asks for other machines than the cluster has. */
  differsFromSpec: boolean;
  /** Whether the blocker keeps the goal from being reached. */
  isGoalBlocked: boolean;
}

export type NextStep = MachineChange | Idle;

type MachineAction = Extract<Action, { type: 'add' | 'join' | 'retire' }>;

/** `recorded` is `status.machines` after the action was recorded, which gave new machines their names. */
export function machineChangeFor(
  action: MachineAction,
  state: ObservedState,
  recorded: readonly Machine[],
  goal?: Goal,
): MachineChange {
  const known = new Set(state.machines.map(({ name }) => name));
  const affected =
    action.type === 'add' ? recorded.filter(({ name }) => !known.has(name)) : action.machines;
  const machines = affected.map(({ name }) => name);
  const type = action.type === 'retire' ? 'retire' : 'add';
  const doing = `${type === 'retire' ? 'removing' : 'adding'} ${formatList(machines)}`;
  const repair = asRepair(action);
  if (repair) {
    const message = `Repairing: ${doing}, because ${describeSymptoms(repair.machines)}`;
    return { type, machines, reason: 'Repairing', message };
  }
  const { reason, purpose } = purposeOf(state, goal);
  return { type, machines, reason, message: `${purpose}: ${doing}` };
}

function purposeOf(
  { machines, wanted, now }: ObservedState,
  goal: Goal | undefined,
): { reason: string; purpose: string } {
  if (!goal) {
    // A repair's replacement, and a change that was interrupted, are both already recorded in status.
    return machines.some((machine) => isDueForRenewal(machine, now))
      ? { reason: 'Renewing', purpose: 'Replacing masters before their certificates expire' }
      : { reason: 'Mending', purpose: 'Completing a planned change of machines' };
  }
  const behind = inService(machines).filter(({ version }) => isOlder(version, goal.version));
  if (behind.length > 0) {
    const purpose = `Upgrading to ${goal.version}, ${countOf(behind.length, 'machine')} to go`;
    return { reason: 'Upgrading', purpose };
  }
  return inService(machines, goal.role).some((machine) => needsReplacing(machine, goal, now))
    ? { reason: 'Replacing', purpose: `Replacing ${goal.role}s` }
    : { reason: 'Scaling', purpose: `Scaling to ${countOf(wanted[goal.role], goal.role)}` };
}
