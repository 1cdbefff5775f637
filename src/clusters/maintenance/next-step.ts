// What the workflow is told once the planner's action is recorded in status.
import type { Machine } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import { DEFAULT_WORKERS, nounOf } from '../pools/groups.ts';
import { isElastic, targetFor, type GroupTarget } from './targets.ts';
import { asRepair, type Action, type Blocker } from './actions.ts';
import { keepersOf, type Goal } from './goals.ts';
import { inService } from './machines.ts';
import {
  describeSymptoms,
  isDueForRenewal,
  servingIn,
  type ObservedState,
} from './observed-state.ts';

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
  const target = targetFor(state.targets, affected[0] ?? DEFAULT_WORKERS);
  const { reason, purpose } =
    elasticPurposeOf(action, state, target) ?? purposeOf(state, target, goal);
  return { type, machines, reason, message: `${purpose}: ${doing}` };
}

interface Purpose {
  reason: string;
  purpose: string;
}

const scaling = (target: GroupTarget): Purpose => ({
  reason: target.isAutoscaled ? 'Autoscaling' : 'Scaling',
  purpose: target.isRemoved
    ? `Removing pool ${target.pool}`
    : `Scaling to ${countOf(target.count, nounOf(target))}`,
});

function elasticPurposeOf(
  action: MachineAction,
  state: ObservedState,
  target: GroupTarget,
): Purpose | undefined {
  const cause = action.type === 'retire' ? action.cause : undefined;
  if (cause === 'SpotLost') {
    return { reason: 'SpotLost', purpose: 'The platform has taken spot instances back' };
  }
  const isFilling =
    action.type !== 'retire' && isElastic(target) && servingIn(state, target).length < target.count;
  return cause || isFilling ? scaling(target) : undefined;
}

function purposeOf(state: ObservedState, target: GroupTarget, goal: Goal | undefined): Purpose {
  const { machines, now } = state;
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
  const isReplacing =
    !target.isRemoved &&
    keepersOf(state, target, goal).length < Math.min(servingIn(state, target).length, target.count);
  return isReplacing
    ? { reason: 'Replacing', purpose: `Replacing ${nounOf(target)}s` }
    : scaling(target);
}
