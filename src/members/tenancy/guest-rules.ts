// What a guest may run in its namespace of a cluster that it does not own. A guest is a team on a shared
// member, or the consumer of a peering slice. Delivery checks a team's manifests against these tables,
// and a provider's roles and admission policies are rendered from them.
import { groupIn, RESERVED_GROUPS } from '../../api/tenancy.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';

export interface GuestKind {
  group: string;
  kind: string;
  plural: string;
  /** Whether the consumer of a slice may write it too. A team may deliver every kind of the table. */
  isForSlices: boolean;
}

const FOR_SLICES = true;

const kindsOf = (group: string, ...rows: [string, string, boolean?][]): GuestKind[] =>
  rows.map(([kind, plural, isForSlices = false]) => ({ group, kind, plural, isForSlices }));

export const GUEST_KINDS: readonly GuestKind[] = [
  ...kindsOf(
    '',
    ['Pod', 'pods', FOR_SLICES],
    ['Service', 'services', FOR_SLICES],
    ['ConfigMap', 'configmaps', FOR_SLICES],
    ['PersistentVolumeClaim', 'persistentvolumeclaims', FOR_SLICES],
    ['ReplicationController', 'replicationcontrollers'],
    ['Secret', 'secrets'],
    ['ServiceAccount', 'serviceaccounts'],
  ),
  ...kindsOf(
    'apps',
    ['Deployment', 'deployments', FOR_SLICES],
    ['ReplicaSet', 'replicasets', FOR_SLICES],
    ['StatefulSet', 'statefulsets', FOR_SLICES],
    ['DaemonSet', 'daemonsets'],
  ),
  ...kindsOf('batch', ['Job', 'jobs', FOR_SLICES], ['CronJob', 'cronjobs', FOR_SLICES]),
  ...kindsOf('apps.kruise.io', ['CloneSet', 'clonesets']),
  ...kindsOf(
    'networking.k8s.io',
    ['Ingress', 'ingresses', FOR_SLICES],
    ['NetworkPolicy', 'networkpolicies'],
  ),
  ...kindsOf(
    'gateway.networking.k8s.io',
    ['HTTPRoute', 'httproutes'],
    ['GRPCRoute', 'grpcroutes'],
    ['TLSRoute', 'tlsroutes'],
    ['TCPRoute', 'tcproutes'],
    ['UDPRoute', 'udproutes'],
  ),
  ...kindsOf('route.openshift.io', ['Route', 'routes']),
  ...kindsOf('autoscaling', ['HorizontalPodAutoscaler', 'horizontalpodautoscalers']),
  ...kindsOf('autoscaling.k8s.io', ['VerticalPodAutoscaler', 'verticalpodautoscalers']),
  ...kindsOf('policy', ['PodDisruptionBudget', 'poddisruptionbudgets']),
  ...kindsOf('policy.kruise.io', ['PodUnavailableBudget', 'podunavailablebudgets']),
];

/** A field whose effect reaches beyond the namespace. The rule is written twice, in CEL and as a function. */
export interface FieldRule {
  /** The resource whose `spec` has the field. Other kinds carry it in a template. */
  plural: 'pods' | 'services';
  field: string;
  /** Follows "may not". */
  offence: string;
  /** True for an `object` that keeps the rule. */
  cel: string;
  isBrokenBy(value: unknown): boolean;
}

export const FIELD_RULES: readonly FieldRule[] = [
  {
    // Every node would send the traffic for these addresses to the guest's pods.
    plural: 'services',
    field: 'externalIPs',
    offence: 'claim externalIPs',
    cel: 'size(object.spec.?externalIPs.orValue([])) == 0',
    isBrokenBy: (value) => Array.isArray(value) && value.length > 0,
  },
  {
    // Such a pod preempts those of every other namespace.
    plural: 'pods',
    field: 'priorityClassName',
    offence: 'take a system priority',
    cel: `!object.spec.?priorityClassName.orValue('').startsWith('system-')`,
    isBrokenBy: (value) => typeof value === 'string' && value.startsWith('system-'),
  },
];

const EVERYDAY_KINDS = new Set(
  GUEST_KINDS.map(({ kind, group }) => (group ? `${kind}.${group}` : kind)),
);

export const isReservedKind = (groupKind: string): boolean =>
  RESERVED_GROUPS.includes(groupIn(groupKind));

/** `allowedKinds` is the Cluster's. Reserved groups are refused here too, in case the hub's CRD did not. */
export function isTeamKind(type: ObjectType, allowedKinds: readonly string[] = []): boolean {
  // The dot in a kind such as "Deployment.apps" must not be taken for the start of its group.
  if (type.kind.includes('.')) return false;
  const groupKind = groupKindOf(type);
  if (isReservedKind(groupKind)) return false;
  return EVERYDAY_KINDS.has(groupKind) || allowedKinds.includes(groupKind);
}

/** RBAC rules with these verbs on these kinds, one for each API group. */
export const rulesFor = (
  verbs: readonly string[],
  kinds: readonly Pick<GuestKind, 'group' | 'plural'>[],
): object[] =>
  [...Map.groupBy(kinds, ({ group }) => group)].map(([group, ofGroup]) => ({
    apiGroups: [group],
    resources: [...new Set(ofGroup.map(({ plural }) => plural))],
    verbs,
  }));
