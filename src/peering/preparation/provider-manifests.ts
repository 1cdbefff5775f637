// What a member needs before it can be a provider: the roles for consumers, and the admission policies that limit them.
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
import type { Manifest, Resource } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';
import { FIELD_RULES, GUEST_KINDS, rulesFor } from '../../members/tenancy/guest-rules.ts';

export const CONSUMER_ROLES = {
  controlPlane: 'liqo-remote-controlplane',
  metrics: 'liqo-virtual-kubelet-remote-clusterwide',
  workloads: 'slipway-slice-workloads',
};

/** On a slice's namespace: `key=value` pairs separated by commas, as the PodNodeSelector plugin reads them. */
export const NODE_SELECTOR_ANNOTATION = 'scheduler.alpha.kubernetes.io/node-selector';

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
  role(CONSUMER_ROLES.controlPlane, [
    allow(
      WRITE,
      groupOf(tenants),
      ...withStatus(resourceSlices.plural),
      ...withStatus(renews.plural),
    ),
    allow(WRITE, 'offloading.liqo.io', ...withStatus('namespacemaps')),
  ]),
  role(CONSUMER_ROLES.metrics, [allow(READ, 'metrics.liqo.io', 'scrape/metrics')]),
  role(CONSUMER_ROLES.workloads, [
    ...rulesFor(
      WRITE,
      GUEST_KINDS.filter(({ isForSlices }) => isForSlices),
    ),
    allow(WRITE, 'apps', 'deployments/scale', 'statefulsets/scale'),
    allow(['get', 'create'], '', 'pods/exec', 'pods/attach', 'pods/portforward'),
    allow(READ, '', 'pods/log', 'events', 'resourcequotas', 'limitranges'),
  ]),
];

const IS_CONSUMER = `'${CONSUMERS_GROUP}' in request.userInfo.groups`;
/** True for the provider's administrators and controllers. False for a consumer whose login an administrator supplied. */
const MAY_DELETE_TENANTS = `authorizer.group('${groupOf(tenants)}').resource('${tenants.plural}').check('delete').allowed()`;

const celList = (texts: string[]): string => `[${texts.map((text) => `'${text}'`).join(', ')}]`;
const isCopy = (object: string): string =>
  `${object}.metadata.?labels[?'${liqoLabels.replicated}'].orValue('') == 'true' && ${object}.metadata.?labels[?'${liqoLabels.origin}'].hasValue()`;

const copyPolicies = [resourceSlices, renews].map((on): AdmissionPolicy => ({
  name: `consumers-${on.plural}`,
  on,
  operations: ['CREATE', 'UPDATE'],
  when: `${IS_CONSUMER} || (${isCopy('object')} || oldObject != null && ${isCopy('oldObject')}) && !${MAY_DELETE_TENANTS}`,
  variables: { old: 'oldObject == null ? {} : oldObject.metadata' },
  rules: [
    {
      require: `${isCopy('object')} && (oldObject == null || ${isCopy('oldObject')} && ${celList([liqoLabels.origin, liqoLabels.peer])}.all(key, object.metadata.labels[?key] == oldObject.metadata.labels[?key]))`,
      otherwise: `'a consumer may write only copies of its own objects, whose labels ${liqoLabels.replicated}=true and ${liqoLabels.origin} stay as they are'`,
    },
    {
      require: `${celList([liqoAnnotations.cordon, liqoAnnotations.tenantCordon, annotations.paused])}.all(key, object.metadata.?annotations[?key] == variables.old.?annotations[?key])`,
      otherwise: `'only the provider may cordon or pause ' + object.metadata.name`,
    },
    {
      require: `!('${liqoFinalizers.replicated}' in variables.old.?finalizers.orValue([])) || '${liqoFinalizers.replicated}' in object.metadata.?finalizers.orValue([])`,
      otherwise: `'only the provider may take the finalizer off ' + object.metadata.name`,
    },
  ],
}));

const inSliceNamespaces = {
  matchExpressions: [{ key: peeringMarks.grantedTo, operator: 'Exists' }],
};

/** The rules that a team's deliveries are held to as well. */
const guestRulesOn = ({ kind, plural }: Resource): AdmissionPolicy['rules'] =>
  FIELD_RULES.filter((rule) => rule.plural === plural).map(({ cel, offence, field }) => ({
    require: cel,
    otherwise: `'a slice may not ${offence}; take ${field} out of ${kind} ' + object.metadata.name`,
  }));

const policies: AdmissionPolicy[] = [
  ...copyPolicies,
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
            ([field, byDefault]) =>
              `object.?spec.?${field}.orValue('${byDefault}') == variables.old.?spec.?${field}.orValue('${byDefault}')`,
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
    namespaceSelector: inSliceNamespaces,
    rules: guestRulesOn(services),
  },
  {
    name: 'slice-pods',
    on: pods,
    operations: ['CREATE'],
    namespaceSelector: inSliceNamespaces,
    variables: {
      selector: `namespaceObject.metadata.?annotations[?'${NODE_SELECTOR_ANNOTATION}'].orValue('')`,
    },
    rules: [
      ...guestRulesOn(pods),
      {
        require: `object.spec.?nodeName.orValue('') == ''`,
        otherwise: `'a pod of a slice may not name its node'`,
      },
      {
        require: `variables.selector == '' || variables.selector.split(',').all(pair, object.spec.?nodeSelector[?pair.split('=')[0]] == optional.of(pair.split('=')[1]))`,
        otherwise: `'a pod of this slice must have the nodeSelector ' + variables.selector`,
      },
    ],
  },
];

export const providerManifests: readonly Manifest[] = [...policies.flatMap(renderPolicy), ...roles];
