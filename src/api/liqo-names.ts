// Liqo's names for what a peering consists of. Liqo itself reads and writes them, so none can change.
import type { KubeObject } from '../kube/objects.ts';

export const LIQO_NAMESPACE = 'liqo';

/** The group of every control-plane identity. It has no rights, and marks a consumer for admission. */
export const CONSUMERS_GROUP = 'liqo.io';

export const liqoLabels = {
  /** The other cluster, seen from where the object is. */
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

/** Beyond these, the names that are made from them no longer fit. */
export const MAX_CLUSTER_ID_LENGTH = 51;
export const MAX_SLICE_NAME_LENGTH = 50;

/** Slipway's own marks on those objects. */
export const peeringMarks = {
  /** Label: a hash of the name of the Peering that made it. */
  peering: 'slipway.dev/peering',
  /** Label on the namespace of a grant and on its binding: the consumer's ID. */
  grantedTo: 'slipway.dev/granted-to',
  /** On a nonce: the key that has used it. */
  usedBy: 'slipway.dev/used-by-key',
  /** On a signed nonce or an Identity: which of the consumer's keys to use. */
  keyType: 'slipway.dev/key-type',
  /** On a signed nonce: why it got no signature. */
  refused: 'slipway.dev/refused',
  /** A digest of what was written, or of what it was made from. */
  digest: 'slipway.dev/digest',
  /** On the cluster ID: the one Cluster under whose name this member is answered. */
  registeredAs: 'slipway.dev/registered-as',
  /** On an issued credential: the latest Renew that asked for a new one, and the latest that got it. */
  renewalAsked: 'slipway.dev/renewal-asked',
  renewalServed: 'slipway.dev/renewal-served',
  /** On an issued credential: the CloudAccount and the region with which its IAM user was made. */
  iamUser: 'slipway.dev/iam-user',
  /** On an Identity: a digest of the last answer to its Renew. */
  renewalSeen: 'slipway.dev/renewal-seen',
  /** On a slice's Identity: the provider's namespace for its workloads. */
  workloadNamespace: 'slipway.dev/workload-namespace',
} as const;

/** Why an object gets no answer, and the way out. */
export interface Refusal {
  reason: string;
  message: string;
}

export const labelOf = (object: KubeObject | undefined, label: string): string | undefined =>
  object?.metadata.labels?.[label];

export const annotationOf = (object: KubeObject | undefined, key: string): string | undefined =>
  object?.metadata.annotations?.[key];

export const peerOf = (object: KubeObject | undefined): string | undefined =>
  labelOf(object, liqoLabels.peer);

/** The consumer whose object this is a copy of. Originals and copies can share a namespace. */
export const originOf = (object: KubeObject): string | undefined =>
  labelOf(object, liqoLabels.replicated) === 'true'
    ? labelOf(object, liqoLabels.origin)
    : undefined;

/** The provider to which an original is to be copied. */
export const destinationOf = (object: KubeObject): string | undefined =>
  labelOf(object, liqoLabels.replication) === 'true' && originOf(object) === undefined
    ? labelOf(object, liqoLabels.destination)
    : undefined;

export const replicatedTo = (provider: string): Record<string, string> => ({
  [liqoLabels.replication]: 'true',
  [liqoLabels.destination]: provider,
  [liqoLabels.peer]: provider,
});

export const isSwitchedOn = (value: string | undefined): boolean =>
  value !== undefined && !['false', 'False', '0'].includes(value);

/** Of several objects where there may be one, the one that counts: the one in use, else the oldest. */
export function incumbent<T extends KubeObject>(
  rivals: readonly T[],
  isInUse: (rival: T) => boolean,
): T | undefined {
  const rank = (rival: T): string =>
    [isInUse(rival) ? 0 : 1, rival.metadata.creationTimestamp, rival.metadata.name].join(' ');
  return rivals.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1))[0];
}
