// What a member needs before it can be a provider: the consumers' roles, and the limits on them.
import { renderPolicy, type AdmissionPolicy } from '../../api/admission-policy.ts';
import {
  CONSUMERS_GROUP,
  liqoAnnotations,
  liqoFinalizers,
  liqoLabels,
  peeringMarks,
} from '../../api/liqo-names.ts';
import { renews, resourceSlices, tenants } from '../../api/liqo.ts';
import { annotations, managedBySlipway } from '../../api/names.ts';
import { pods, services } from '../../kube/builtin.ts';
import type { Manifest } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';

export const ROLES = {
  controlPlane: 'liqo-remote-controlplane',
  metrics: 'liqo-virtual-kubelet-remote-clusterwide',
  workloads: 'slipway-slice-workloads',
};

/** On a grant's namespace: `key=value` pairs with commas, as the PodNodeSelector plugin reads them. */
export const NODE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete', 'deletecollection'];

const allow = (verbs: string[], group: string, ...resources: string[]): object => ({
  apiGroups: [group],
  resources,
  verbs,
});

const withStatus = (plural: string): string[] => [plural, `${plural}/status`];

const role = (name: string, rules: object[]): Manifest => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: {
    name,
    labels: { ...managedBySlipway, 'app.kubernetes.io/name': name.replace(/^liqo-/, '') },
  },
  rules,
});

const roles = [
  role(ROLES.controlPlane, [
    allow(
      WRITE,
      groupOf(tenants),
      ...withStatus(resourceSlices.plural),
      ...withStatus(renews.plural),
    ),
    allow(WRITE, 'offloading.liqo.io', ...withStatus('namespacemaps')),
  ]),
  role(ROLES.metrics, [allow(READ, 'metrics.liqo.io', 'scrape/metrics')]),
  role(ROLES.workloads, [
    allow(WRITE, '', 'pods', 'services', 'configmaps', 'persistentvolumeclaims'),
    allow(['get', 'create'], '', 'pods/exec', 'pods/attach', 'pods/portforward'),
    allow(READ, '', 'pods/log', 'events', 'resourcequotas', 'limitranges'),
    allow(
      WRITE,
      'apps',
      'deployments',
      'deployments/scale',
      'replicasets',
      'statefulsets',
      'statefulsets/scale',
    ),
    allow(WRITE, 'batch', 'jobs', 'cronjobs'),
    allow(WRITE, 'networking.k8s.io', 'ingresses'),
  ]),
];

const IS_CONSUMER = `'${CONSUMERS_GROUP}' in request.userInfo.groups`;
/** Tells the provider's own people and controllers from a login that an administrator supplied. */
const MAY_DELETE_TENANTS = `authorizer.group('${groupOf(tenants)}').resource('${tenants.plural}').check('delete').allowed()`;

const quoted = (texts: string[]): string => `[${texts.map((text) => `'${text}'`).join(', ')}]`;
const isCopy = (object: string): string =>
  `${object}.metadata.?labels[?'${liqoLabels.replicated}'].orValue('') == 'true' && ${object}.metadata.?labels[?'${liqoLabels.origin}'].hasValue()`;

const copiesOnly = [resourceSlices, renews].map((on): AdmissionPolicy => ({
  name: `consumers-${on.plural}`,
  on,
  operations: ['CREATE', 'UPDATE'],
  when: `${IS_CONSUMER} || (${isCopy('object')} || oldObject != null && ${isCopy('oldObject')}) && !${MAY_DELETE_TENANTS}`,
  variables: { old: 'oldObject == null ? {} : oldObject.metadata' },
  rules: [
    {
      require: `${isCopy('object')} && (oldObject == null || ${isCopy('oldObject')} && ${quoted([liqoLabels.origin, liqoLabels.peer])}.all(key, object.metadata.labels[?key] == oldObject.metadata.labels[?key]))`,
      otherwise: `'a consumer may write only copies of its own objects, whose labels ${liqoLabels.replicated}=true and ${liqoLabels.origin} stay as they are'`,
    },
    {
      require: `${quoted([liqoAnnotations.cordon, liqoAnnotations.tenantCordon, annotations.paused])}.all(key, object.metadata.?annotations[?key] == variables.old.?annotations[?key])`,
      otherwise: `'only the provider may cordon or pause ' + object.metadata.name`,
    },
    {
      require: `!('${liqoFinalizers.replicated}' in variables.old.?finalizers.orValue([])) || '${liqoFinalizers.replicated}' in object.metadata.?finalizers.orValue([])`,
      otherwise: `'only the provider may take the finalizer off ' + object.metadata.name`,
    },
  ],
}));

const inGrants = { matchExpressions: [{ key: peeringMarks.grantedTo, operator: 'Exists' }] };

const policies: AdmissionPolicy[] = [
  ...copiesOnly,
  {
    name: 'consumers-tenants',
    on: tenants,
    operations: ['CREATE', 'UPDATE'],
    when: IS_CONSUMER,
    variables: { old: 'oldObject == null ? {} : oldObject' },
    rules: [
      {
        require: [
          ...Object.entries({ tenantCondition: 'Active', authzPolicy: 'KeysExchange' }).map(
            ([field, usual]) =>
              `object.?spec.?${field}.orValue('${usual}') == variables.old.?spec.?${field}.orValue('${usual}')`,
          ),
          `object.metadata.?annotations[?'${annotations.paused}'] == variables.old.?metadata.?annotations[?'${annotations.paused}']`,
        ].join(' && '),
        otherwise: `'only the provider may set tenantCondition or authzPolicy of Tenant ' + object.metadata.name + ', or pause it'`,
      },
      {
        require: `object.metadata.?finalizers.orValue([]) == variables.old.?metadata.?finalizers.orValue([])`,
        otherwise: `'only the provider may change the finalizers of Tenant ' + object.metadata.name`,
      },
      {
        require: `oldObject == null ? object.?spec.?clusterID == optional.of(object.metadata.name) : object.?spec.?clusterID == oldObject.?spec.?clusterID`,
        otherwise: `'a consumer has one Tenant, named as its spec.clusterID, which stays as it is'`,
      },
    ],
  },
  {
    name: 'slice-services',
    on: services,
    operations: ['CREATE', 'UPDATE'],
    namespaceSelector: inGrants,
    rules: [
      {
        require: 'size(object.spec.?externalIPs.orValue([])) == 0',
        otherwise: `'a slice may not claim externalIPs; take them out of Service ' + object.metadata.name`,
      },
    ],
  },
  {
    name: 'slice-pods',
    on: pods,
    operations: ['CREATE'],
    namespaceSelector: inGrants,
    variables: {
      selector: `namespaceObject.metadata.?annotations[?'${NODE_SELECTOR}'].orValue('')`,
    },
    rules: [
      {
        require: `object.spec.?nodeName.orValue('') == '' && !object.spec.?priorityClassName.orValue('').startsWith('system-')`,
        otherwise: `'a pod of a slice may not name its node, or take a system priority'`,
      },
      {
        require: `variables.selector == '' || variables.selector.split(',').all(pair, object.spec.?nodeSelector[?pair.split('=')[0]] == optional.of(pair.split('=')[1]))`,
        otherwise: `'a pod of this slice must have the nodeSelector ' + variables.selector`,
      },
    ],
  },
];

export const guards: readonly Manifest[] = [...policies.flatMap(renderPolicy), ...roles];
