// What cluster-autoscaler may do in the cluster that it scales. It reads what a scheduler reads, and no Secret.
import type { Manifest } from '../../kube/objects.ts';
import { binding, RBAC, READ, role, type Rule } from '../../runtime/rbac.ts';

/** The name of the roles and of their bindings. */
export const MEMBER_ROLE = 'slipway:autoscaler';

const may = (verbs: string[], group: string, ...resources: string[]): Rule => ({
  apiGroups: [group],
  resources,
  verbs,
});

const clusterWide = role({ name: MEMBER_ROLE }, [
  may([...READ, 'update'], '', 'nodes'),
  may(['create'], '', 'pods/eviction'),
  may(['create', 'patch'], '', 'events'),
  may(READ, '', 'namespaces', 'pods', 'services', 'replicationcontrollers'),
  may(READ, '', 'persistentvolumes', 'persistentvolumeclaims'),
  may(READ, 'apps', 'daemonsets', 'replicasets', 'statefulsets'),
  may(READ, 'batch', 'jobs'),
  may(READ, 'policy', 'poddisruptionbudgets'),
  may(READ, 'storage.k8s.io', 'storageclasses', 'csinodes', 'csidrivers'),
  may(READ, 'storage.k8s.io', 'csistoragecapacities', 'volumeattachments'),
  may(READ, 'resource.k8s.io', 'resourceslices', 'resourceclaims', 'deviceclasses'),
]);

/** For its status and its leader election. */
const inKubeSystem = role({ namespace: 'kube-system', name: MEMBER_ROLE }, [
  may(['create'], '', 'configmaps'),
  {
    ...may(['get', 'update', 'delete'], '', 'configmaps'),
    resourceNames: ['cluster-autoscaler-status'],
  },
  may(['create'], 'coordination.k8s.io', 'leases'),
  {
    ...may(['get', 'update'], 'coordination.k8s.io', 'leases'),
    resourceNames: ['cluster-autoscaler'],
  },
]);

/** The roles, and bindings that give them to this user alone. */
export const memberRightsOf = (user: string): Manifest[] =>
  [clusterWide, inKubeSystem].flatMap((granted) => [
    granted,
    {
      ...binding(granted, { name: MEMBER_ROLE }),
      subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
    },
  ]);
