import type * as k8s from '@kubernetes/client-node';
import type { KubeObject, Resource } from './objects.ts';

/** The client's models describe times as Dates; on the wire they are strings. */
type Wire<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Wire<T[K]> } : T;
type Plain<Model> = Omit<Wire<Model>, keyof KubeObject> & KubeObject;

export type Secret = Plain<k8s.V1Secret>;
export type ConfigMap = Plain<k8s.V1ConfigMap>;
export type Service = Plain<k8s.V1Service>;
export type Node = Plain<k8s.V1Node>;
export type Pod = Plain<k8s.V1Pod>;
export type Lease = Plain<k8s.V1Lease>;
export type SigningRequest = Plain<k8s.V1CertificateSigningRequest>;
export type Event = Plain<k8s.CoreV1Event>;

export const namespaced = <T extends KubeObject>(
  apiVersion: string,
  kind: string,
): Resource<T> => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
});

export const clusterScoped = <T extends KubeObject>(
  apiVersion: string,
  kind: string,
): Resource<T> => ({
  ...namespaced<T>(apiVersion, kind),
  namespaced: false,
});

export const secrets = namespaced<Secret>('v1', 'Secret');
export const configMaps = namespaced<ConfigMap>('v1', 'ConfigMap');
export const volumeClaims = namespaced<Plain<k8s.V1PersistentVolumeClaim>>(
  'v1',
  'PersistentVolumeClaim',
);
export const pods = namespaced<Pod>('v1', 'Pod');
export const events = namespaced<Event>('v1', 'Event');
export const services = namespaced<Service>('v1', 'Service');
export const serviceAccounts = namespaced<KubeObject>('v1', 'ServiceAccount');
export const deployments = namespaced<Plain<k8s.V1Deployment>>('apps/v1', 'Deployment');
export const daemonSets = namespaced<Plain<k8s.V1DaemonSet>>('apps/v1', 'DaemonSet');
export const leases = namespaced<Lease>('coordination.k8s.io/v1', 'Lease');
export const nodes = clusterScoped<Node>('v1', 'Node');
export const namespaces = clusterScoped<KubeObject>('v1', 'Namespace');
export const clusterRoleBindings = clusterScoped<Plain<k8s.V1ClusterRoleBinding>>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
);
export const roleBindings = namespaced<Plain<k8s.V1RoleBinding>>(
  'rbac.authorization.k8s.io/v1',
  'RoleBinding',
);
export const resourceQuotas = namespaced<Plain<k8s.V1ResourceQuota>>('v1', 'ResourceQuota');
export const limitRanges = namespaced<KubeObject & { spec?: object }>('v1', 'LimitRange');
export const signingRequests = clusterScoped<SigningRequest>(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
);
export const storageClasses = {
  ...clusterScoped<Plain<k8s.V1StorageClass>>('storage.k8s.io/v1', 'StorageClass'),
  plural: 'storageclasses',
};
export const crds = clusterScoped<Plain<k8s.V1CustomResourceDefinition>>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
);

export const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
export const fromBase64 = (data: string): string => Buffer.from(data, 'base64').toString();

export function secretText(secret: Secret | undefined, key: string): string | undefined {
  const data = secret?.data?.[key];
  return data === undefined ? undefined : fromBase64(data);
}

export const secretData = (texts: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, toBase64(text)]));

export const isReady = (object: Node | Pod): boolean =>
  object.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ??
  false;
