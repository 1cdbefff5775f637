import type { CloudAccount } from '../api/cloud-account.ts';
import type { ClaimSpec } from '../api/cluster-claim.ts';
import type { Labels } from '../api/cluster-labels.ts';
import type { InfrastructureStatus } from '../api/infrastructure.ts';
import type { MachineGroup, MachineRole, ProvisionedCluster } from '../api/provisioned-cluster.ts';
import type { POOL_BLOCKS } from '../api/worker-pools.ts';
import type { Manifest } from '../kube/objects.ts';
import type { ObjectReader } from '../runtime/readers.ts';

export type ClusterSpec = ProvisionedCluster['spec'];
/** The spec of a cluster that may not exist yet. */
export type PlannedSpec = Omit<ClusterSpec, 'id' | 'claim'>;
export type AddressRanges = NonNullable<ClusterSpec['ranges']>;
export type PlatformStatus = NonNullable<InfrastructureStatus['platformStatus']>;

/** A claim, with the account that it would be built in. */
export interface ClaimScope {
  namespace: string;
  spec: ClaimSpec;
  account: CloudAccount;
  hub: ObjectReader;
}

/** What decides the cost of one machine. A platform leaves out what it does not have. */
export interface MachineSize {
  instanceType?: string;
  cpus?: number;
  /** A Kubernetes quantity. */
  memory?: string;
  /** The sum of the disks whose size the spec gives, as a Kubernetes quantity. */
  disk?: string;
  /**
   * The images that give the machine disks of a size that only the platform knows, each as a message
   * names it. The boot image is left out if the account lists it.
   */
  unsizedImages?: string[];
}

/** What a Node of a group of machines would be. Amounts are Kubernetes quantities. */
export interface NodeTemplate {
  cpus: number;
  memory: string;
  /** The size of the disk that it boots from. */
  disk: string;
  gpus?: { count: number; resource: string };
  /** As Kubernetes names it, such as `amd64`. */
  architecture: string;
  /** The labels that kubelet, the cloud controller and the storage driver give it in any zone. */
  labels: Labels;
  /**
   * The zones in which it can be launched, each with the labels that a Node gets only there. For a pool
   * that names zones, no others are listed. Empty if the platform has none.
   */
  zones: { name: string; labels: Labels }[];
}

/** A cluster whose pools an update claim would change. `spec` has the pools as they would be. */
export interface PoolScope extends ClaimScope {
  spec: PlannedSpec;
  /** The pools whose block for this platform the update claim sets. */
  resized: string[];
}

export interface AccountFilter {
  matches(account: CloudAccount): boolean;
  /** The message for a claim that may use these accounts, and matches none of them. */
  describeMismatch(accounts: readonly CloudAccount[]): string;
}

/**
 * The rules of one platform: its validation, defaults and description. They read at most the hub, so
 * the watcher and the command line can use them too. Each platform implements them in
 * `activities/providers/<platform>/platform.ts`.
 */
export interface Platform {
  // Claims

  /** Defined if the claim's own fields, besides `accountName`, narrow the choice of account. */
  accountFilterOf?(spec: ClaimSpec): AccountFilter | undefined;
  /**
   * Validates the claim, and throws `Stalled` if it cannot be built. Returns the fields that approval
   * adds to the ProvisionedCluster's spec, so that later edits of the account cannot change them.
   */
  planClaim(claim: ClaimScope): Partial<ClusterSpec> | Promise<Partial<ClusterSpec>>;
  /**
   * Named fields of the objects on the hub that `planClaim` and the provider's preflight read, apart
   * from the account and its Secrets. It accepts an invalid claim, and never throws `Stalled`.
   */
  readClaimInputs(claim: ClaimScope): Promise<unknown>;
  /** The field of a pool that describes its machines on this platform. */
  poolBlock: (typeof POOL_BLOCKS)[number];
  /**
   * Does for the pools of an update claim what `planClaim` does for a claim. Returns the fields that
   * applying it replaces in the ProvisionedCluster's spec.
   */
  planPools(scope: PoolScope): Partial<ClusterSpec> | Promise<Partial<ClusterSpec>>;
  /** Fields of a claim that may hold a secret. They are not copied, whichever platform the claim is for. */
  privateClaimFields?: readonly (keyof ClaimSpec)[];
  /** Defined if root needs a password on this platform. Without one in the claim, Slipway makes one up. */
  rootPassword?: { fromClaim(spec: ClaimSpec): string | undefined };

  // Images and machines

  sizeOf(spec: PlannedSpec, group: MachineGroup, account: CloudAccount): MachineSize;
  /** The size that a claim gets if it asks for none. Undefined if the account has no default. */
  readDefaultSize(
    role: MachineRole,
    account: CloudAccount,
    hub: ObjectReader,
  ): MachineSize | undefined | Promise<MachineSize | undefined>;
  /** The field of an entry in the account's `images` that `spec.image` corresponds to. */
  imageField: 'id' | 'name';
  /** Defined if an image exists only in one region. */
  imageRegionOf?(spec: ClaimSpec): string;
  /** The image that the platform's own block of the spec names, if any. */
  namedImageOf?(spec: ClusterSpec, group: MachineGroup): string | undefined;
  /** The spec for machines of `spec.version`. A group without a named image boots the account's. */
  withImages?(
    spec: ClusterSpec,
    namedImageOf: (group: MachineGroup) => string | undefined,
    account: CloudAccount,
  ): ClusterSpec;
  /**
   * The settings whose change replaces a machine. Each machine stores a digest of this value, so a
   * release that returns another value for the same spec replaces every machine.
   */
  shapeOf(spec: ClusterSpec, group: MachineGroup): unknown;
  /** Whether the platform may take the group's machines back at any time. */
  isSpot?(spec: PlannedSpec, group: MachineGroup): boolean;

  // Clusters

  /** Named fields of the objects on the hub that the provider reads, apart from the account and its Secrets. */
  readClusterInputs?(spec: ClusterSpec, hub: ObjectReader): Promise<unknown>;
  /**
   * What status calls the result of `ensureNetwork`. Without it, status mentions no network and no load
   * balancer. It changes only the wording: the same steps run on every platform.
   */
  networkName?: string;
  regionOf(spec: ClusterSpec): string;
  /** The ranges of a cluster that has no `spec.ranges`. */
  defaultRangesOf(spec: ClusterSpec, account: CloudAccount): AddressRanges;
  /** Throws `Stalled` if a new cluster could not work with the objects of these add-ons. */
  checkAddons?(objects: readonly Manifest[], account: CloudAccount): void;
  /** Variables that add-ons may use on this platform only. */
  addonVariablesOf?(spec: ClusterSpec): Record<string, string>;
  /** `status.platformStatus` of the cluster's Infrastructure. */
  platformStatusOf(spec: ClusterSpec, apiHost: string): PlatformStatus;
}

export type PlatformName = ClaimSpec['provider'];

export type Platforms = Record<PlatformName, Platform>;
