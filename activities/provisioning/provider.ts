import type { Machine } from '../../src/api/provisioned-cluster.ts';

export type MachineIdentity = Pick<Machine, 'name' | 'role'>;
export type Instance = MachineIdentity &
  Required<Pick<Machine, 'providerID' | 'nodeName' | 'address' | 'zone'>>;

/**
 * A platform, as one cluster uses it. kubeadm, keys and the order of machines are above this.
 *
 * - Every method is safe to repeat, and finds its work by the cluster's id and nothing else.
 * - The caller runs one change at a time on the infrastructure, and one on each machine.
 * - What is already gone counts as removed. What lacks the cluster's mark is never touched.
 * - `Stalled` means that only a person can help. Any other error is retried.
 */
export interface Provider {
  /** Checks all that can be checked without making anything. Returns the image to boot from. */
  preflight(): Promise<string>;
  ensureNetwork(): Promise<void>;
  /** Returns the API server's stable address, as `host:port`. */
  ensureEndpoint(): Promise<string>;

  /** Makes a machine that waits for its boot data, which can therefore name it exactly. */
  ensureMachine(machine: MachineIdentity, image: string): Promise<Instance>;
  sendBootData(machine: MachineIdentity, cloudConfig: string): Promise<void>;
  eraseBootData(machine: MachineIdentity): Promise<void>;
  findMachines(): Promise<Instance[]>;

  /** Returns when the machine is gone. */
  removeMachine(machine: MachineIdentity): Promise<void>;
  /** Also removes the balancers that the cluster made for its Services. */
  removeEndpoint(): Promise<void>;
  removeNetwork(): Promise<void>;
}
