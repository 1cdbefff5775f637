import type { Machine, MachineRole, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { shortened } from '../../common/text.ts';

type Size = Pick<ProvisionedCluster['spec'], 'clusterName' | 'masterNum' | 'workerNum'>;

/** Keeps a large cluster within a cloud's rate limits and Temporal's limit on pending children. */
export const MACHINES_AT_ONCE = 25;

export const ordinalOf = ({ name }: Pick<Machine, 'name'>): number =>
  Number(name.slice(name.lastIndexOf('-') + 1));

export const roleOf = (name: string): MachineRole =>
  /-master-\d+$/.test(name) ? 'master' : 'worker';

/** The record, plus machines that exist but were never recorded or whose record was lost. */
export function withFound(recorded: readonly Machine[], found: readonly Machine[]): Machine[] {
  const names = new Set(recorded.map(({ name }) => name));
  const machines = [...recorded, ...found.filter(({ name }) => !names.has(name))];
  return machines.sort((a, b) => a.role.localeCompare(b.role) || ordinalOf(a) - ordinalOf(b));
}

/**
 * A master that failed after others joined may have left a member in etcd, which would cost quorum
 * or block every later join. Nobody uses the cluster yet, so it is founded again.
 */
function withCasualties(recorded: readonly Machine[]): readonly Machine[] {
  const hasMaster = (wanted: Machine['phase']): boolean =>
    recorded.some(({ role, phase }) => role === 'master' && phase === wanted);
  if (!hasMaster('Failed') || !hasMaster('Joined')) return recorded;
  return recorded.map((machine) =>
    machine.phase === 'Planned' ? machine : { ...machine, phase: 'Failed' },
  );
}

/**
 * For a cluster that has not been handed over. Adds Planned machines until each role has its number. A failed machine's name is never used
 * again: the cloud would answer its idempotency token with the dead instance.
 */
export function planMachines(
  { clusterName, masterNum, workerNum }: Size,
  known: readonly Machine[],
): Machine[] {
  const recorded = withCasualties(known);
  const missing = (role: MachineRole, wanted: number): Machine[] => {
    const peers = recorded.filter((machine) => machine.role === role);
    const next = Math.max(-1, ...peers.map(ordinalOf)) + 1;
    const length = wanted - peers.filter(({ phase }) => phase !== 'Failed').length;
    return Array.from({ length }, (_, index) => ({
      name: `${clusterName}-${role}-${next + index}`,
      role,
      phase: 'Planned',
    }));
  };
  return withFound(recorded, [...missing('master', masterNum), ...missing('worker', workerNum)]);
}

/** Whether this is the one machine that runs `kubeadm init`. A second would found a second cluster. */
export function isInitNode(name: string, machines: readonly Machine[]): boolean {
  const masters = machines.filter(({ role, phase }) => role === 'master' && phase !== 'Failed');
  return masters[0]?.name === name && !masters.some(({ phase }) => phase === 'Joined');
}

/** Where a VM's name is its host name, and all clusters' VMs share one set of names. At most 63 characters. */
export const hostNameOf = (
  { clusterName, id }: ProvisionedCluster['spec'],
  machine: Pick<Machine, 'name' | 'role'>,
): string =>
  `${shortened(clusterName, 38)}-${id.slice(0, 8)}-${machine.role}-${ordinalOf(machine)}`;
