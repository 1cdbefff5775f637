import { annotations } from '../../../src/api/names.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import {
  bootstrapToken,
  bootstrapTokenSecret,
} from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { nodes, secrets, type Node } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { readKey } from './credentials.ts';
import { atSite, type Site } from './site.ts';

export type MachineStep = (precondition: Precondition, name: string) => Promise<void>;

/** A step towards a node. A reset may replay it for a machine that has moved on, so it names the phase it is for. */
export const joiningStep =
  (
    dependencies: ClusterDependencies,
    phase: Machine['phase'],
    work: (site: Site, machine: Machine) => Promise<void>,
  ): MachineStep =>
  (precondition, name) =>
    atSite(
      dependencies,
      precondition,
      async (site) => {
        const machine = recorded(site, name);
        if (!machine || machine.phase === 'Failed') throw new Superseded();
        if (machine.phase !== phase) return;
        await work(site, machine).catch((error: unknown) => failOn(error, site, machine));
      },
      name,
    );

export const recorded = ({ cluster }: Site, name: string): Machine | undefined =>
  cluster.status?.machines?.find((machine) => machine.name === name);

export async function update(
  { record }: Site,
  { name }: Machine,
  change: Partial<Machine>,
): Promise<void> {
  await record(({ machines }) => ({
    machines: machines?.map((other) => (other.name === name ? { ...other, ...change } : other)),
  }));
}

export async function strikeOff({ record }: Site, { name }: Machine): Promise<void> {
  await record(({ machines }) => ({ machines: machines?.filter((other) => other.name !== name) }));
}

/** Marks a machine that will never become a node, so that the next try replaces it. */
async function failOn(error: unknown, site: Site, machine: Machine): Promise<never> {
  if (error instanceof Stalled && error.reason === 'MachineFailed') {
    await site.provider.eraseBootData(machine);
    await update(site, machine, { phase: 'Failed', since: undefined });
  }
  throw error;
}

export async function revokeToken(
  site: Site,
  client: KubeClient,
  { name }: Machine,
): Promise<void> {
  await client.delete(
    secrets,
    bootstrapTokenSecret(bootstrapToken(await readKey(site, 'ca'), name)).metadata,
  );
}

/** AWS gives the name of a terminated instance to a new one. */
export const isNodeOf = ({ providerID }: Machine, node: Node | undefined): node is Node =>
  providerID !== undefined && node?.spec?.providerID === providerID;

export async function nodeOf(client: KubeClient, machine: Machine): Promise<Node | undefined> {
  const node = machine.nodeName ? await client.get(nodes, { name: machine.nodeName }) : undefined;
  return isNodeOf(machine, node) ? node : undefined;
}

export const hasJoined = async (client: KubeClient, machine: Machine): Promise<boolean> =>
  (await nodeOf(client, machine))?.metadata.annotations?.[annotations.booted] !== undefined;

export const addressOf = (node: Node | undefined): string | undefined =>
  node?.status?.addresses?.find(({ type }) => type === 'InternalIP')?.address;
