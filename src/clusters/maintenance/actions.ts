// The planner's output: the next thing to do to a built cluster's machines.
import type { MachineGroup } from '../../api/provisioned-cluster.ts';
import type { Problem } from '../../common/failures.ts';
import type { EtcdMember } from '../kubeadm/etcd-quorum.ts';
import type { ObservedMachine } from './observed-state.ts';

/** A machine to add. */
export interface MachineOrder extends MachineGroup {
  version: string;
  /** The zone that the pool requires, or that of the machine that it replaces. If there is none, the platform chooses. */
  zone?: string;
}

/** Why the planner leaves the machines alone although something is wrong. */
export interface Blocker extends Problem {
  /** When the blocker ends by itself, in milliseconds since the epoch. */
  until?: number;
}

export type Action =
  /** Record new machines as Planned, and bring them into service. */
  | { type: 'add'; orders: MachineOrder[] }
  /** Finish adding machines that are already recorded as Planned or Booting. */
  | { type: 'join'; machines: ObservedMachine[] }
  /** Drain and remove machines. Only a repair has `replacements`, though the list may be empty. */
  | {
      type: 'retire';
      machines: ObservedMachine[];
      replacements?: MachineOrder[];
      /** Set if neither the spec nor a repair is the reason. */
      cause?: 'SpotLost' | 'Unwanted';
    }
  /** Keep machines that were Draining. */
  | { type: 'cancelDrain'; machines: ObservedMachine[] }
  | { type: 'removeEtcdMember'; member: EtcdMember }
  | { type: 'wait'; blocker: Blocker };

export const waitBecause = (reason: string, message: string, until?: number): Action => ({
  type: 'wait',
  blocker: { reason, message, until },
});

export const blockerOf = (action: Action | undefined): Blocker | undefined =>
  action?.type === 'wait' ? action.blocker : undefined;

/** The action, if it replaces broken machines. */
export function asRepair(
  action: Action | undefined,
): { machines: ObservedMachine[]; replacements: MachineOrder[] } | undefined {
  if (action?.type !== 'retire' || !action.replacements) return undefined;
  return { machines: action.machines, replacements: action.replacements };
}
