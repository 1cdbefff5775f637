import type { CloudAccount } from '../../src/api/cloud-account.ts';
import type {
  Machine,
  MachineGroup,
  ProvisionedCluster,
} from '../../src/api/provisioned-cluster.ts';
import type { BootAdditions, BootSpec } from '../../src/clusters/kubeadm/configuration.ts';
import type { NodeTemplate, Platform, PlatformStatus } from '../../src/clusters/platform.ts';
import { KubeClient } from '../../src/kube/client.ts';
import type { Manifest } from '../../src/kube/objects.ts';

/** A platform as `index.ts` registers it: its rules, and a client that calls it. */
export interface PlatformModule extends Platform {
  /**
   * Called at most once by a worker. It should import the client's code, so that other processes do
   * not load it.
   */
  createClient(): Promise<PlatformClient>;
}

/** A worker's access to one platform. It may keep logins from one step to the next. */
export interface PlatformClient {
  /** Runs one step for one cluster. The provider is valid until `work` ends. */
  withProvider<T>(input: ProviderInput, work: (provider: Provider) => Promise<T>): Promise<T>;
  /** Makes one harmless call with the account's credentials. Returns a sentence for `slipway doctor`. */
  probeAccount(input: AccountInput): Promise<string>;
  /** Called when the worker stops. */
  close?(): Promise<void>;
}

export interface AccountInput {
  hub: KubeClient;
  account: CloudAccount;
  signal: AbortSignal;
}

export interface ProviderInput extends AccountInput {
  cluster: ProvisionedCluster;
}

export interface Addon {
  /** Where the add-on comes from, for messages. */
  source: string;
  objects: Manifest[];
}

export type MachineIdentity = Pick<Machine, 'name' | 'role' | 'pool' | 'zone' | 'address'>;
export type Instance = MachineIdentity & Required<Pick<Machine, 'providerID' | 'nodeName'>>;

/** Writes the addresses of machines, by their names, to the cluster's status. */
export type RecordAddresses = (addresses: ReadonlyMap<string, string | undefined>) => Promise<void>;

/**
 * A platform, as one cluster uses it. kubeadm, keys and the order of machines are above this.
 *
 * - Every method is safe to repeat, and finds its work by the cluster's id and nothing else.
 * - The caller runs one change at a time on the infrastructure, and one on each machine.
 * - What is already gone counts as removed. What lacks the cluster's mark is never touched.
 * - A machine can be found and removed after its pool has left the spec.
 * - `Stalled` means that only a person can help. Any other error is retried.
 */
export interface Provider {
  /** Checks everything that can be checked without making anything. Returns the image to boot from. */
  preflight(): Promise<string>;
  /** An id that tells this installation of the platform from any other that the account may later point at. */
  identify?(): Promise<string | undefined>;
  ensureNetwork(): Promise<void>;
  /** Returns the API server's stable address, as `host:port`. */
  ensureEndpoint(): Promise<string>;

  /** The image for a new machine: `earlier` if the platform still has it, or else the best match. */
  findImage(group: MachineGroup, earlier?: string): Promise<string>;
  /** What a Node of the group would be, whether or not the group has a machine. It makes nothing. */
  describeNodes(group: MachineGroup): Promise<NodeTemplate>;
  /** Stalls if the platform can tell, without making anything, that `ensureMachine` would fail. */
  checkLaunch(machine: MachineIdentity, image: string): Promise<void>;
  /**
   * Defined if Slipway may choose a machine's address itself. It records the address, and returns it for
   * `ensureMachine`. Undefined if the machine needs none, or exists already.
   */
  reserveAddress?(machine: MachineIdentity, record: RecordAddresses): Promise<string | undefined>;
  /**
   * Makes a machine that waits for its boot data, so that the data can contain the machine's provider
   * id. A machine with a zone is made in that zone or not at all. If the platform has no room for
   * a machine of a spot or autoscaled pool, this and `reserveAddress` stall with `MachineFailed`.
   */
  ensureMachine(machine: MachineIdentity, image: string): Promise<Instance>;
  bootAdditions?(role: BootSpec['role']): BootAdditions;
  /** Boot data may hold the cluster's keys. Nothing that another cluster's credentials can read may show it. */
  sendBootData(machine: MachineIdentity, cloudConfig: string): Promise<void>;
  /**
   * Why a machine that has its boot data is not a node yet, if the platform can tell. Stalls if the
   * machine is gone.
   */
  checkMachine(machine: MachineIdentity): Promise<string | undefined>;
  /** What the machine has written to its console, if the platform keeps that. It may hold secrets. */
  fetchConsoleOutput?(machine: MachineIdentity): Promise<string | undefined>;
  eraseBootData(machine: MachineIdentity): Promise<void>;
  findMachines(): Promise<Instance[]>;
  /** A sentence on why the API server does not answer, if the platform can tell. */
  explainOutage?(): Promise<string | undefined>;
  /** The add-ons to install after the account's own. */
  ensureAddons?(): Promise<Addon[]>;
  /** Adds the settings that the provider applied to the cluster's description. `previous` is the stored one. */
  completeDescription?(status: PlatformStatus, previous?: PlatformStatus): PlatformStatus;

  /**
   * Returns when the endpoint sends no more connections to this master. The other masters go on serving.
   * `client` reaches the cluster itself, for an endpoint that the masters elect a holder for.
   */
  leaveBalancer?(master: MachineIdentity, client: KubeClient): Promise<void>;
  /** Undoes `leaveBalancer`, for a master that stays after all. */
  rejoinBalancer?(master: MachineIdentity): Promise<void>;
  /** Returns when the machine is gone. */
  removeMachine(machine: MachineIdentity): Promise<void>;
  /** Also removes the balancers that the cluster made for its Services and Ingresses. */
  removeEndpoint(): Promise<void>;
  removeNetwork(): Promise<void>;
  /** The volumes and snapshots that outlive the cluster, each as a person would look it up. */
  listKeptVolumes?(): Promise<string[]>;
}
