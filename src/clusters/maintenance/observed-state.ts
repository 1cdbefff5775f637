// A built cluster as the planner sees it, and the moves that it can make.
import type { Machine, MachineRole } from '../../api/provisioned-cluster.ts';
import { formatList } from '../../common/text.ts';
import { minorOf, newestOf, oldestOf } from '../../common/versions.ts';
import type { EtcdMember } from '../kubeadm/etcd-quorum.ts';

export interface ObservedMachine extends Machine {
  version: string;
  /** What is wrong with one that is in service. */
  symptom?: string;
  /** The platform no longer has it. */
  isGone?: boolean;
  /** The spec no longer asks for a machine of its size or image, or of so new a version. */
  isObsolete?: boolean;
  isMarkedForRemoval?: boolean;
}

export interface ObservedState {
  machines: ObservedMachine[];
  /** Undefined if no member answers. */
  etcd?: EtcdMember[];
  /** The number of each role that the spec asks for. */
  wanted: Record<MachineRole, number>;
  /** The zone of each machine that a role is meant to have, as last recorded. */
  zones?: Record<MachineRole, string[]>;
  /** Why the replacement of a broken machine could not be launched. */
  launchProblem?: string;
  /** The times of the repairs that count against the cap. All times are in milliseconds since the epoch. */
  repairs: number[];
  /** When the cluster was last out of reach, or many of its machines were unhealthy. */
  outageEndedAt?: number;
  now: number;
}

export interface MachineOrder {
  role: MachineRole;
  version: string;
  /** That of the machine which it replaces. */
  zone?: string;
}

export interface Blocker {
  reason: string;
  message: string;
  /** When it ends by itself. */
  until?: number;
}

export type Action =
  | { do: 'create'; orders: MachineOrder[] }
  | { do: 'finish'; machines: ObservedMachine[] }
  | { do: 'retire'; machines: ObservedMachine[]; replacements?: MachineOrder[] }
  /** Machines that were Draining, and can stay after all. */
  | { do: 'spare'; machines: ObservedMachine[] }
  | { do: 'expel'; member: EtcdMember }
  | { do: 'hold'; hold: Blocker };

export const isInService = ({ phase }: Machine): boolean =>
  phase === 'Joined' || phase === 'Draining';

export const inService = <M extends Machine>(machines: readonly M[], role?: MachineRole): M[] =>
  machines.filter((machine) => isInService(machine) && (role ?? machine.role) === machine.role);

export const versionsOf = (machines: readonly Machine[], role?: MachineRole): string[] =>
  inService(machines, role).flatMap(({ version }) => version ?? []);

/**
 * The version of a machine that joins now. kubeadm joins only at the control plane's minor, and no
 * kubelet may be newer than an API server, so no worker can while the masters straddle two minors.
 */
export function joiningVersion(
  machines: readonly Machine[],
  role: MachineRole,
): string | undefined {
  const masters = versionsOf(machines, 'master');
  const [oldest = '', newest = ''] = [oldestOf(masters), newestOf(masters)];
  return (role === 'master' ? newest : minorOf(oldest) === minorOf(newest) && oldest) || undefined;
}

export const describeSymptoms = (machines: readonly ObservedMachine[]): string =>
  formatList(
    machines.map(({ name, symptom: trouble }) => `${name} ${trouble}`),
    3,
  );

export const waitBecause = (reason: string, message: string, until?: number): Action => ({
  do: 'hold',
  hold: { reason, message, until },
});
