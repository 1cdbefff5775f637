// The planner's input: a built cluster as the last health check found it.
import type { Machine, MachineGroup } from '../../api/provisioned-cluster.ts';
import { formatList } from '../../common/text.ts';
import type { EtcdMember } from '../kubeadm/etcd-quorum.ts';
import { inGroup } from '../pools/groups.ts';
import type { GroupTarget } from './targets.ts';
import { inService } from './machines.ts';

/** The autoscaler lowers the count, or takes its mark back, within moments of naming a machine. */
const UNWANTED_GRACE_MS = 60_000;

/** A machine's entry in status, with the findings of the health check. The findings are not stored. */
export interface ObservedMachine extends Machine {
  version: string;
  /** Why a machine in service is unhealthy. It completes a sentence that starts with the machine's name. */
  symptom?: string;
  /** The platform no longer has the machine. */
  isGone?: boolean;
  /** The spec no longer asks for a machine of this size or image. */
  hasOtherShape?: boolean;
  /** The machine is not in service, and `spec.version` has been set back below its version. */
  isNewerThanSpec?: boolean;
  /** The cluster's owner has annotated its Node, so that it is the first to go when the cluster shrinks. */
  isMarkedForRemoval?: boolean;
}

/** All times are in milliseconds since the epoch. */
export interface ObservedState {
  machines: ObservedMachine[];
  /** Undefined if no member of etcd answers. */
  etcd?: EtcdMember[];
  /** What each group of machines is to look like. */
  targets: GroupTarget[];
  /** Why the replacement of a broken machine could not be launched. */
  launchError?: string;
  /** The times of the repairs that count toward `maxRepairsPerDay`. */
  repairs: number[];
  /** When the cluster was last unreachable, or had too many unhealthy machines. */
  outageEndedAt?: number;
  now: number;
}

export const describeSymptoms = (machines: readonly ObservedMachine[]): string =>
  formatList(
    machines.map(({ name, symptom }) => `${name} ${symptom}`),
    3,
  );

export const isDueForRenewal = ({ renewsAt }: Machine, now: number): boolean =>
  renewsAt !== undefined && Date.parse(renewsAt) <= now;

/** The group's machines that are in service. */
export const servingIn = ({ machines }: ObservedState, group: MachineGroup): ObservedMachine[] =>
  inService(inGroup(machines, group));

/** The autoscaler has drained a machine that it names, and never uses it again. So if the count stays up, the machine is replaced. */
export const givenUpAt = ({ unwantedSince }: Machine): number | undefined =>
  unwantedSince ? Date.parse(unwantedSince) + UNWANTED_GRACE_MS : undefined;

export const isGivenUp = (machine: Machine, now: number): boolean =>
  (givenUpAt(machine) ?? Infinity) <= now;

/** Defined until it is time to try again. */
export const activeSetbackOf = ({ setback }: GroupTarget, now: number): GroupTarget['setback'] =>
  setback && Date.parse(setback.retryAt) > now ? setback : undefined;
