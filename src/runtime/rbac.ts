// Builds the roles and bindings that Slipway writes, on the hub and in members.
import { managedBySlipway } from '../api/names.ts';
import type { Manifest, ObjectKey, Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';

export const RBAC = 'rbac.authorization.k8s.io';
export const READ = ['get', 'list', 'watch'];

export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/** A Role or a ClusterRole. */
export interface Role extends Manifest {
  rules: Rule[];
}

export const allow = (verbs: string[], resource: Resource, subresource = ''): Rule => ({
  apiGroups: [groupOf(resource)],
  resources: [resource.plural + subresource],
  verbs,
});

export const role = (key: ObjectKey, rules: Rule[]): Role => ({
  apiVersion: `${RBAC}/v1`,
  kind: key.namespace ? 'Role' : 'ClusterRole',
  metadata: { ...key, labels: managedBySlipway },
  rules,
});

/** Binds a Role or a ClusterRole to a ServiceAccount. With `namespace`, a ClusterRole is granted only there. */
export const binding = (
  granted: Pick<Manifest, 'kind' | 'metadata'>,
  account: ObjectKey,
  name = account.name,
  namespace = granted.metadata.namespace,
): Manifest => ({
  apiVersion: `${RBAC}/v1`,
  kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
  metadata: { name, namespace, labels: managedBySlipway },
  roleRef: { apiGroup: RBAC, kind: granted.kind, name: granted.metadata.name },
  subjects: [{ kind: 'ServiceAccount', ...account }],
});
