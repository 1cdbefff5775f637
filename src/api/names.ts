import type { KubeObject } from '../kube/objects.ts';

export const SYSTEM_NAMESPACE = 'slipway-system';
export const DEFAULT_ADMIN_NAMESPACES = [SYSTEM_NAMESPACE, 'rocket-system'];

/** The key of a Secret that holds a kubeconfig, as in Cluster API. */
export const KUBECONFIG_KEY = 'value';

/** Of every API server that Slipway builds. */
export const API_PORT = 6443;

/** On kinds that have nothing else to clean up. */
export const STATUS_COPY_FINALIZER = 'slipway.dev/status-copy';

/** The reason of a restored object that waits for something else from its backup. */
export const AWAITING_RESTORE = 'AwaitingRestore';

export const annotations = {
  /** `"true"` stops all work on the object, its deletion included. */
  paused: 'slipway.dev/paused',
  /** Any new value runs the lifecycle again. */
  retry: 'slipway.dev/retry',
  /** On a Peering: a new value brings new certificates. */
  renew: 'slipway.dev/renew',
  /** `"true"` stops a rollout from going further. Drift is still repaired. */
  rolloutPaused: 'slipway.dev/rollout-paused',
  /** The clusters and soaks that a revision does not wait for. */
  skip: 'slipway.dev/rollout-skip',
  /** Asks to return from one revision to another. */
  undo: 'slipway.dev/rollout-undo',
  /** Any new value places an Application as if it were new. */
  rebalance: 'slipway.dev/rebalance',
  /** On a delivered ServiceAccount: which of its image pull secrets are the owner's. */
  pullSecrets: 'slipway.dev/pull-secrets',
  /** Must equal a ProvisionedCluster's name before it can be deleted. */
  confirmDelete: 'slipway.dev/confirm-delete',
  /** When a ProvisionedCluster was handed over. Not in status, because backups may lose that. */
  builtAt: 'slipway.dev/built-at',
  /** With the ProvisionedCluster's name: its deletion leaves the cluster running. */
  detach: 'slipway.dev/detach',
  /** On a ProvisionedCluster, in JSON: the version that each image in its spec was named for. */
  imageVersions: 'slipway.dev/image-versions',
  /** On a ProvisionedCluster: the update claim that changed it last. */
  updatedBy: 'slipway.dev/updated-by',
  /** On a ProvisionedCluster, in JSON: the FleetUpgrade that changed it last. */
  upgradedBy: 'slipway.dev/upgraded-by',
  /** On a Cluster: `<Approved or Rejected>/<its name>`, which counts while it has no status, as after a restore. */
  decision: 'slipway.dev/decision',
  /** `<workflow id> <UID>`, as Slipway took the object on. One that was restored has another UID. */
  seenAs: 'slipway.dev/seen-as',
  /** While a restored object waits for the rest of its backup: its UID, and the retry that it came with. */
  restoring: 'slipway.dev/restoring',
  /** On a Cluster, in JSON: its `status.identity`, which counts while it has no status, as after a restore. */
  identity: 'slipway.dev/identity',
  /** On a Node: `<version>/<shape>`, from which a lost record of its machine is made again. */
  madeAs: 'slipway.dev/made-as',
  /** `"true"` on a Node: it is the first to go when the cluster shrinks. */
  removeFirst: 'slipway.dev/remove-first',
  /** Put on its own Node by a machine whose boot script ran to the end. */
  booted: 'slipway.dev/booted',
  /** The workflow id of whatever delivered an object to a member. */
  owner: 'slipway.dev/owner',
  /** On a delivered object: `"true"` lets Slipway delete it whatever its kind, and `"false"` never does. */
  prune: 'slipway.dev/prune',
  /** On a delivered object: a digest of its manifest. */
  digest: 'slipway.dev/digest',
  /** On a delivered object: when its owner took in the content that it was last changed to. */
  changedAt: 'slipway.dev/changed-at',
  /** On a delivered object that was there before its owner took it over. */
  takenOver: 'slipway.dev/taken-over',
  /** On an object that Slipway has left running: the workflow id of its last owner. */
  releasedBy: 'slipway.dev/released-by',
  /** On such an object: the workflow id of the owner that is to take it over. */
  releasedTo: 'slipway.dev/released-to',
  /** On a Secret or a ConfigMap: the other namespaces that may refer to it, with commas, or `*`. */
  sharedWith: 'slipway.dev/shared-with',
} as const;

export const labels = {
  managedBy: 'app.kubernetes.io/managed-by',
  /** Says that a CRD is Slipway's even if Helm, which overwrites `managedBy`, installed it. */
  ownCrd: 'slipway.dev/own',
  /** A hash of the owner annotation, for selectors. */
  owner: 'slipway.dev/owner',
  /** On what was made for a ProvisionedCluster: its `spec.id`. */
  clusterId: 'slipway.dev/cluster-id',
  /** On a credentials Secret that `slipway join` made, which goes when its Cluster goes. */
  joined: 'slipway.dev/joined',
  /** On a namespace that Slipway made only because a delivery needed it. */
  implicitNamespace: 'slipway.dev/implicit',
  /** On a Secret that holds a revision: a hash of its owner's workflow id. */
  revisionOf: 'slipway.dev/revision-of',
  /** On the Secrets that hold an etcd snapshot: its name. */
  snapshot: 'slipway.dev/snapshot',
  /** On an update claim: its cluster, as in the original API. */
  claimedCluster: 'clustermanager.cluster.tmax.io/clm-name',
  /** On a Cluster that takes only Applications of one environment. */
  environment: 'slipway.dev/environment',
  /** On a Cluster, from the Infrastructure that describes it. */
  platform: 'slipway.dev/platform',
  controlPlaneTopology: 'slipway.dev/control-plane-topology',
  infrastructureTopology: 'slipway.dev/infrastructure-topology',
} as const;

/** The label of what is made for a cluster, on the hub or on Harvester. */
export const markOf = ({ id }: { id: string }): Record<string, string> => ({
  [labels.clusterId]: id,
});

export const belongsTo = ({ id }: { id: string }, object: KubeObject | undefined): boolean =>
  object?.metadata.labels?.[labels.clusterId] === id;

/** The name of the Cluster that a built cluster registers as. */
export const registeredName = (clusterName: string, namespace: string): string =>
  `${clusterName}.${namespace}`;

/** Of a Secret in which Slipway keeps one of a cluster's keys, or its own kubeconfig. */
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
