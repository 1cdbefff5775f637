const KINDS = {
  v1: ['Namespace', 'Node', 'Pod', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount', 'Event'],
  'apps/v1': ['Deployment', 'ReplicaSet'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding', 'ClusterRoleBinding'],
};
const CLUSTER_SCOPED = ['Namespace', 'Node', 'ClusterRoleBinding'];
const verbs = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** The kinds that a stand-in serves, by their plural. */
export const SERVED = new Map(
  Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
    kinds.map((kind) => {
      const name = `${kind.toLowerCase()}s`;
      return [name, { apiVersion, kind, name, namespaced: !CLUSTER_SCOPED.includes(kind), verbs }];
    }),
  ),
);

/** The answers that never change, by their path. */
export const FIXED_ANSWERS = new Map([
  ['/version', { gitVersion: 'v1.34.0' }],
  ['/livez', 'ok'],
  ['/readyz', 'ok'],
  ['/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { status: { allowed: true } }],
  [
    '/apis',
    {
      groups: Object.keys(KINDS)
        .filter((groupVersion) => groupVersion !== 'v1')
        .map((groupVersion) => ({
          name: groupVersion.split('/')[0],
          versions: [{ groupVersion }],
        })),
    },
  ],
  ...Object.keys(KINDS).map((apiVersion) => [
    apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`,
    { resources: [...SERVED.values()].filter((each) => each.apiVersion === apiVersion) },
  ]),
]);
