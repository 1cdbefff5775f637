// What the steps for a single machine have in common.
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope, type ClusterScope } from './cluster-scope.ts';
import { keepConsoleOutput } from './console-output.ts';

export type MachineStep = (precondition: Precondition, name: string) => Promise<void>;

/** A step that holds the machine's Lease. `work` gets the machine's entry in status, if there still is one. */
export const machineStep =
  (
    dependencies: ClusterDependencies,
    work: (scope: ClusterScope, machine: Machine | undefined) => Promise<void>,
  ): MachineStep =>
  (precondition, name) =>
    withClusterScope(
      dependencies,
      precondition,
      (scope) => work(scope, recordedMachine(scope, name)),
      { lease: name, machine: name },
    );

/**
 * A step on a machine's way into service. A reset may replay it for a machine that has moved on, so it
 * does nothing unless the machine is in `phase`.
 */
export const joiningStep = (
  dependencies: ClusterDependencies,
  phase: Machine['phase'],
  work: (scope: ClusterScope, machine: Machine) => Promise<void>,
): MachineStep =>
  machineStep(dependencies, async (scope, machine) => {
    if (!machine || machine.phase === 'Failed') throw new Superseded();
    if (machine.phase !== phase) return;
    try {
      await work(scope, machine);
    } catch (error) {
      // The machine will never become a node. Once it is marked, the next try replaces it.
      if (!(error instanceof Stalled) || error.reason !== 'MachineFailed') throw error;
      const isOutputKept = await keepConsoleOutput(scope, machine);
      await scope.provider.eraseBootData(machine);
      await updateMachine(scope, machine, { phase: 'Failed', since: undefined });
      if (!isOutputKept) throw error;
      const command = `slipway console-output provisionedcluster/${scope.cluster.metadata.name} -n ${scope.cluster.metadata.namespace}`;
      throw new Stalled(
        error.reason,
        `${error.message}. An administrator can read its console output with "${command}"`,
      );
    }
  });

export const recordedMachine = ({ cluster }: ClusterScope, name: string): Machine | undefined =>
  cluster.status?.machines?.find((machine) => machine.name === name);

export async function updateMachine(
  { recordStatus }: ClusterScope,
  { name }: Machine,
  change: Partial<Machine>,
): Promise<void> {
  await recordStatus(({ machines }) => ({
    machines: machines?.map((other) => (other.name === name ? { ...other, ...change } : other)),
  }));
}

export async function recordAddresses(
  { recordStatus }: ClusterScope,
  addresses: ReadonlyMap<string, string | undefined>,
): Promise<void> {
  await recordStatus(({ machines }) => ({
    machines: machines?.map((machine) => ({
      ...machine,
      address: addresses.get(machine.name) ?? machine.address,
    })),
  }));
}

export async function removeFromStatus(
  { recordStatus }: ClusterScope,
  { name }: Machine,
): Promise<void> {
  await recordStatus(({ machines }) => ({
    machines: machines?.filter((other) => other.name !== name),
  }));
}
