// The names of a cluster's machines, and questions about the list in its `status.machines`.
import type {
  Machine,
  MachineGroup,
  MachineRole,
  ProvisionedCluster,
} from '../../api/provisioned-cluster.ts';
import { shortened } from '../../common/text.ts';
import { minorOf, newestOf, oldestOf } from '../../common/versions.ts';

export const MACHINE_ROLES = ['master', 'worker'] as const;

/** Keeps a large cluster within a cloud's rate limits and Temporal's limit on pending children. */
export const MACHINES_AT_ONCE = 25;

/** The workers of all pools are numbered together, so a role and a number identify a machine too. */
export const machineNameOf = (
  clusterName: string,
  { role, pool }: MachineGroup,
  ordinal: number,
): string => [clusterName, ...(pool ? [pool] : []), role, ordinal].join('-');

/** A machine's name is all that a platform keeps of its pool. Undefined for a master, and for the default pool. */
export const poolInName = (clusterName: string, name: string): string | undefined =>
  /^-(.+)-worker-\d+$/.exec(name.slice(clusterName.length))?.[1];

export const ordinalOf = ({ name }: Pick<Machine, 'name'>): number =>
  Number(name.slice(name.lastIndexOf('-') + 1));

export const roleOf = (name: string): MachineRole =>
  /-master-\d+$/.test(name) ? 'master' : 'worker';

/**
 * A name of at most 63 characters that no other cluster's machine has. It is for platforms where a
 * VM's name is its host name, and where the VMs of all clusters share one set of names.
 */
export const hostNameOf = (
  { clusterName, id }: ProvisionedCluster['spec'],
  machine: Pick<Machine, 'name' | 'role'>,
): string =>
  `${shortened(clusterName, 38)}-${id.slice(0, 8)}-${machine.role}-${ordinalOf(machine)}`;

/** Both lists in one, with masters first. For a machine that is in both, the recorded entry wins. */
export function mergeMachines(recorded: readonly Machine[], others: readonly Machine[]): Machine[] {
  const names = new Set(recorded.map(({ name }) => name));
  const machines = [...recorded, ...others.filter(({ name }) => !names.has(name))];
  return machines.sort((a, b) => a.role.localeCompare(b.role) || ordinalOf(a) - ordinalOf(b));
}

/** A Draining machine still counts, because its drain may be cancelled. */
export const isInService = ({ phase }: Machine): boolean =>
  phase === 'Joined' || phase === 'Draining';

/** Whether the machine is on its way into service. */
export const isJoining = ({ phase }: Machine): boolean =>
  phase === 'Planned' || phase === 'Booting';

/** Whether the machine will be destroyed, whatever else happens. */
export const isDiscarded = ({ phase }: Machine): boolean =>
  phase === 'Failed' || phase === 'Removing';

/** The machines in service, of one role or of both. */
export const inService = <M extends Machine>(machines: readonly M[], role?: MachineRole): M[] =>
  machines.filter((machine) => isInService(machine) && (!role || machine.role === role));

/** The versions of the machines in service. */
export const versionsOf = (machines: readonly Machine[], role?: MachineRole): string[] =>
  inService(machines, role).flatMap(({ version }) => version ?? []);

/**
 * The version that a new machine must have. kubeadm joins only at the control plane's minor version,
 * and no kubelet may be newer than an API server. So no worker can join while the masters are on
 * two minor versions, and the result is then undefined.
 */
export function joiningVersion(
  machines: readonly Machine[],
  role: MachineRole,
): string | undefined {
  const masterVersions = versionsOf(machines, 'master');
  const oldest = oldestOf(masterVersions);
  const newest = newestOf(masterVersions);
  if (!oldest || !newest) return undefined;
  if (role === 'master') return newest;
  return minorOf(oldest) === minorOf(newest) ? oldest : undefined;
}
