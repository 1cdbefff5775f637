import type { KubeObject } from '../kube/objects.ts';

export const SYSTEM_NAMESPACE = 'slipway-system';
export const SERVICE_ACCOUNT_NAME = 'slipway';
export const ROCKET_NAMESPACE = 'rocket-system';

/** Installing creates each of these. Otherwise whoever created it first would be an administrator. */
export const DEFAULT_ADMIN_NAMESPACES = [SYSTEM_NAMESPACE, ROCKET_NAMESPACE];

/** The key of a Secret that holds a kubeconfig, as in Cluster API. */
export const KUBECONFIG_KEY = 'value';

/** The port of the API server in every cluster that Slipway builds. */
export const API_PORT = 6443;

/** The name of the pool of workers that a claim's `workerNum` describes. */
export const DEFAULT_POOL = 'default';

/** The finalizer of kinds whose only clean-up is to delete the copy of their status. */
export const STATUS_COPY_FINALIZER = 'slipway.dev/status-copy';

/** The reason that a restored object reports while it waits for another object from its backup. */
export const AWAITING_RESTORE = 'AwaitingRestore';

export const annotations = {
  /** `"true"` stops all work on the object, its deletion included. */
  paused: 'slipway.dev/paused',
  /** Setting a new value runs the lifecycle again. */
  retry: 'slipway.dev/retry',
  /** On a Peering: setting a new value renews the certificates. */
  renew: 'slipway.dev/renew',
  /** `"true"` stops a rollout from going further. Drift is still repaired. */
  rolloutPaused: 'slipway.dev/rollout-paused',
  /** The clusters and soak periods that a rollout does not wait for. */
  skip: 'slipway.dev/rollout-skip',
  /** Asks a rollout to go back from one revision to an earlier one. */
  undo: 'slipway.dev/rollout-undo',
  /** Setting a new value makes Slipway place an Application as if it were new. */
  rebalance: 'slipway.dev/rebalance',
  /**
   * On a delivered ServiceAccount: the image pull secrets that come from the delivered manifest.
   */
  pullSecrets: 'slipway.dev/pull-secrets',
  /** On a ProvisionedCluster: setting a new value takes a backup now. */
  backup: 'slipway.dev/backup',
  /**
   * On a ProvisionedCluster: `<snapshot id>/<request id>` asks for a restore from that snapshot.
   * Retention does not remove the snapshot meanwhile.
   */
  restoreSnapshot: 'slipway.dev/restore-snapshot',
  /** On a Secret that holds a piece of an etcd snapshot: the size of that piece. */
  snapshotBytes: 'slipway.dev/snapshot-bytes',
  /** Must equal a ProvisionedCluster's name before it can be deleted. */
  confirmDelete: 'slipway.dev/confirm-delete',
  /**
   * When provisioning of a ProvisionedCluster ended. It is not in status, because a backup may drop
   * status.
   */
  builtAt: 'slipway.dev/built-at',
  /**
   * If this equals the ProvisionedCluster's name, deleting the object leaves the cluster running.
   */
  detach: 'slipway.dev/detach',
  /**
   * On a ProvisionedCluster, as JSON: for each image that the spec names, the Kubernetes version
   * that the image was set for.
   */
  imageVersions: 'slipway.dev/image-versions',
  /** On a ProvisionedCluster: the update claim that changed it last. */
  updatedBy: 'slipway.dev/updated-by',
  /** On a ProvisionedCluster, in JSON: the FleetUpgrade that changed it last. */
  upgradedBy: 'slipway.dev/upgraded-by',
  /**
   * On a Cluster: `<Approved or Rejected>/<the Cluster's name>`. Slipway uses it while the Cluster
   * has no status, as after a restore.
   */
  decision: 'slipway.dev/decision',
  /**
   * `<workflow id> <UID>`, written when Slipway first handles the object. A restored object has a
   * different UID from the one recorded here.
   */
  seenAs: 'slipway.dev/seen-as',
  /**
   * Set while a restored object waits for the rest of its backup. It holds the object's UID and the
   * value that the retry annotation had in the backup.
   */
  restoring: 'slipway.dev/restoring',
  /**
   * On a Cluster, as JSON: a copy of `status.identity`. Slipway uses it while the Cluster has no
   * status, as after a restore.
   */
  identity: 'slipway.dev/identity',
  /** On a Cluster, as JSON: the `clusterLabels` of its ProvisionedCluster, as they were last applied. */
  claimedLabels: 'slipway.dev/claimed-labels',
  /** On a Node: `<version>/<shape>`. Slipway rebuilds a lost record of the machine from it. */
  madeAs: 'slipway.dev/made-as',
  /** `"true"` on a Node: its machine is removed first when the cluster shrinks. */
  removeFirst: 'slipway.dev/remove-first',
  /** On a Node, as JSON: the labels and taints that it has from its pool. */
  poolSettings: 'slipway.dev/pool-settings',
  /** A machine puts this on its own Node when its boot script has run to the end. */
  booted: 'slipway.dev/booted',
  /** On a delivered object: the workflow id of the Distribution or Application that owns it. */
  owner: 'slipway.dev/owner',
  /**
   * On a delivered object: with `"true"`, Slipway may delete the object whatever its kind. With
   * `"false"`, Slipway never deletes it.
   */
  prune: 'slipway.dev/prune',
  /**
   * On a delivered object: with `"true"`, Slipway may delete it and create it again in order to
   * change an immutable field.
   */
  replace: 'slipway.dev/replace',
  /** On a delivered object, as JSON: the paths that its owner's `spec.ignoreFields` has for it. */
  ignoreFields: 'slipway.dev/ignore-fields',
  /** On a delivered object: a digest of its manifest. */
  digest: 'slipway.dev/digest',
  /**
   * On a delivered object: the owner's `status.knownContent.until` when the object last changed.
   */
  changedAt: 'slipway.dev/changed-at',
  /** On a delivered object that existed before its owner took it over. */
  takenOver: 'slipway.dev/taken-over',
  /** On a hook of a chart: the run that created it, which tells it from an earlier hook of its name. */
  hookRun: 'slipway.dev/hook-run',
  /** On a released object: the workflow id of its last owner. */
  releasedBy: 'slipway.dev/released-by',
  /** On a released object: the workflow id of the owner that is to take it over. */
  releasedTo: 'slipway.dev/released-to',
  /**
   * On a Secret or a ConfigMap: the other namespaces that may refer to it, separated by commas, or
   * `*` for all.
   */
  sharedWith: 'slipway.dev/shared-with',
} as const;

export const labels = {
  managedBy: 'app.kubernetes.io/managed-by',
  /** Marks a CRD as Slipway's. `managedBy` is not enough, because Helm overwrites that label. */
  ownCrd: 'slipway.dev/own',
  /** A hash of the owner annotation, so that a label selector can find an owner's objects. */
  owner: 'slipway.dev/owner',
  /** On a release's record and hooks, in place of `owner`: a hash of its namespace and name. */
  release: 'slipway.dev/release',
  /** On every resource that was created for a ProvisionedCluster: the cluster's `spec.id`. */
  clusterId: 'slipway.dev/cluster-id',
  /**
   * On a credentials Secret that `slipway join` created. Such a Secret is deleted with its Cluster.
   */
  joined: 'slipway.dev/joined',
  /** On a namespace that Slipway created only because a delivered object needed it. */
  implicitNamespace: 'slipway.dev/implicit',
  /** On a Secret that holds a revision: a hash of its owner's workflow id. */
  revisionOf: 'slipway.dev/revision-of',
  /** On the Secrets that hold an etcd snapshot: the name of the snapshot. */
  snapshot: 'slipway.dev/snapshot',
  /** On the Node of a worker: the name of its pool. */
  pool: 'slipway.dev/pool',
  /** On an update claim: the name of its cluster, as in HyperCloud. */
  claimedCluster: 'clustermanager.cluster.tmax.io/clm-name',
  /** On a Cluster that accepts only Applications of one environment. */
  environment: 'slipway.dev/environment',
  /**
   * This label and the next two are on a Cluster, and come from the Infrastructure that describes
   * it.
   */
  platform: 'slipway.dev/platform',
  controlPlaneTopology: 'slipway.dev/control-plane-topology',
  infrastructureTopology: 'slipway.dev/infrastructure-topology',
} as const;

/** The label that marks an object, on the hub or on Harvester, as belonging to a built cluster. */
export const markOf = ({ id }: { id: string }): Record<string, string> => ({
  [labels.clusterId]: id,
});

export const belongsTo = ({ id }: { id: string }, object: KubeObject | undefined): boolean =>
  object?.metadata.labels?.[labels.clusterId] === id;

/** The name of the Cluster under which a built cluster is registered. */
export const registeredName = (clusterName: string, namespace: string): string =>
  `${clusterName}.${namespace}`;

/**
 * The name of a Secret that holds one of a built cluster's keys, or the hub's kubeconfig for it.
 */
export const clusterSecretName = ({ id }: { id: string }, part: string): string => `${id}-${part}`;

export const ownerKubeconfigName = (clusterName: string): string => `${clusterName}-kubeconfig`;

export const ownerPasswordName = (clusterName: string): string => `${clusterName}-vm-password`;

export const isOpenTo = (namespace: string, allowed: readonly string[] = []): boolean =>
  allowed.includes('*') || allowed.includes(namespace);

/** The Secret in which `slipway join` keeps a Cluster's credentials. */
export const joinedSecretName = (cluster: string): string => `member-${cluster}`;

export const managedBySlipway = { [labels.managedBy]: 'slipway' };

export const isManagedBySlipway = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[labels.managedBy] === managedBySlipway[labels.managedBy] ||
  metadata.labels?.[labels.ownCrd] === 'true';
