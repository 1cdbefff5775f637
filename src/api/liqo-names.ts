// The labels, annotations and object names of a peering. Liqo reads and writes them too, so none can change.
import type { KubeObject } from '../kube/objects.ts';

export const LIQO_NAMESPACE = 'liqo';

/** The group of every control-plane identity. The group has no rights. Admission policies recognise a consumer by it. */
export const CONSUMERS_GROUP = 'liqo.io';

export const liqoLabels = {
  /** The cluster ID of the other cluster, seen from the cluster that holds the object. */
  peer: 'liqo.io/remote-cluster-id',
  tenantNamespace: 'liqo.io/tenant-namespace',
  nonce: 'liqo.io/nonce',
  signedNonce: 'liqo.io/signed-nonce',
  signingRequest: 'liqo.io/remote-tenant-csr',
  identityType: 'liqo.io/identity-type',
  sliceName: 'liqo.io/resourceslice-name',
  replication: 'liqo.io/replication',
  destination: 'liqo.io/remoteID',
  replicated: 'liqo.io/replicated',
  origin: 'liqo.io/originID',
  ownership: 'liqo.io/ownership',
  /** On a ShadowPod: the consumer's cluster ID. */
  podOrigin: 'offloading.liqo.io/origin',
} as const;

export const liqoAnnotations = {
  remoteNamespace: 'liqo.io/remote-tenant-namespace',
  cordon: 'liqo.io/cordon',
  tenantCordon: 'liqo.io/cordon-tenant',
  renew: 'liqo.io/renew',
} as const;

export const liqoFinalizers = {
  tenant: 'tenant.liqo.io/finalizer',
  replicated: 'crdreplicator.liqo.io/resource',
  link: 'crdreplicator.liqo.io/operator',
} as const;

export const liqoNames = {
  clusterId: 'liqo-clusterid-configmap',
  keys: 'authentication-keys',
  nonce: 'liqo-nonce',
  signedNonce: 'liqo-signed-nonce',
  tenantNamespace: (peer: string): string => `liqo-tenant-${peer}`,
  controlPlaneIdentity: (provider: string): string => `controlplane-${provider}`,
  sliceIdentity: (slice: string): string => `resourceslice-${slice}`,
  kubeconfig: (identity: string): string => `kubeconfig-${identity}`,
  issued: (slice?: string): string => `liqo-remote-certificate${slice ? `-${slice}` : ''}`,
} as const;

/** Namespace and user names are built from these two, and longer ones would not fit. */
export const MAX_CLUSTER_ID_LENGTH = 51;
export const MAX_SLICE_NAME_LENGTH = 50;

/** The labels and annotations that Slipway adds to Liqo's objects. */
export const peeringMarks = {
  /** Label: a digest of the name of the Peering that created the object. */
  peering: 'slipway.dev/peering',
  /** Label on the namespace of a grant and on its binding: the consumer's ID. */
  grantedTo: 'slipway.dev/granted-to',
  /** On a nonce: the key that has used it. */
  usedBy: 'slipway.dev/used-by-key',
  /** On a signed nonce or an Identity: which of the consumer's keys to use. */
  keyType: 'slipway.dev/key-type',
  /** On a nonce that was to be signed: why Slipway did not sign it. */
  refused: 'slipway.dev/refused',
  /** A digest of the object's content, or of the values that the content was made from. */
  digest: 'slipway.dev/digest',
  /** On the cluster ID's ConfigMap: the only Cluster under whose name this member peers. */
  registeredAs: 'slipway.dev/registered-as',
  /** On a credential record: the latest Renew that asked for a new certificate, and the latest that got one. */
  renewalAsked: 'slipway.dev/renewal-asked',
  renewalServed: 'slipway.dev/renewal-served',
  /** On a credential record: the CloudAccount and the region in which Slipway created the IAM user. */
  iamUser: 'slipway.dev/iam-user',
  /** On an Identity: a digest of the last answer to its Renew. */
  renewalSeen: 'slipway.dev/renewal-seen',
  /** On a slice's Identity: the provider's namespace for its workloads. */
  workloadNamespace: 'slipway.dev/workload-namespace',
} as const;

export const labelOf = (object: KubeObject | undefined, label: string): string | undefined =>
  object?.metadata.labels?.[label];

export const annotationOf = (object: KubeObject | undefined, key: string): string | undefined =>
  object?.metadata.annotations?.[key];

export const peerOf = (object: KubeObject | undefined): string | undefined =>
  labelOf(object, liqoLabels.peer);

/** For a copy, the ID of the consumer that holds the original. Originals and copies can share a namespace. */
export const originOf = (object: KubeObject): string | undefined =>
  labelOf(object, liqoLabels.replicated) === 'true'
    ? labelOf(object, liqoLabels.origin)
    : undefined;

/** For an original, the ID of the provider that is to get a copy. */
export const destinationOf = (object: KubeObject): string | undefined =>
  labelOf(object, liqoLabels.replication) === 'true' && originOf(object) === undefined
    ? labelOf(object, liqoLabels.destination)
    : undefined;

/** The labels that send an original to a provider. */
export const replicationLabelsFor = (provider: string): Record<string, string> => ({
  [liqoLabels.replication]: 'true',
  [liqoLabels.destination]: provider,
  [liqoLabels.peer]: provider,
});

export const isSwitchedOn = (value: string | undefined): boolean =>
  value !== undefined && !['false', 'False', '0'].includes(value);

/** Picks the object that counts where only one may exist: the one in use, or else the oldest. */
export function pickActive<T extends KubeObject>(
  candidates: readonly T[],
  isInUse: (candidate: T) => boolean,
): T | undefined {
  const inUse = candidates.filter(isInUse);
  const sortKey = ({ metadata }: T): string => `${metadata.creationTimestamp} ${metadata.name}`;
  return (inUse.length > 0 ? inUse : candidates).toSorted((a, b) =>
    sortKey(a) < sortKey(b) ? -1 : 1,
  )[0];
}
