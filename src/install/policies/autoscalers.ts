// RBAC cannot limit the creation of namespaces and RoleBindings by name, so these policies do.
import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import {
  AUTOSCALER_NAME,
  AUTOSCALER_NAMESPACE_PREFIX,
  autoscalerRoleNames,
} from '../../api/autoscaler.ts';
import { labels } from '../../api/names.ts';
import { tenancyLabels } from '../../api/tenancy.ts';
import { namespaces, roleBindings } from '../../kube/builtin.ts';
import { CLOUD_CONFIG } from '../../members/infrastructure/names.ts';
import { SERVICE_ACCOUNT } from '../roles.ts';
import { IS_SLIPWAY, MAY_EDIT_CLUSTERS } from './callers.ts';
import { labelOf } from './labels.ts';

/** CEL for whether a Namespace has the name and the mark of a cluster's autoscaler. */
export const isAutoscalerNamespace = (namespace: string): string =>
  `${namespace}.metadata.name == '${AUTOSCALER_NAMESPACE_PREFIX}' + ${labelOf(namespace, labels.clusterId)}`;

/** `namespace` is CEL. */
const binds = (role: string, namespace: string, account: string): string =>
  `object.roleRef.name == '${role}' && object.?subjects.orValue([]).all(subject, subject.kind == 'ServiceAccount' && subject.namespace == ${namespace} && subject.name == '${account}')`;

export const autoscalerPolicies: AdmissionPolicy[] = [
  {
    name: 'own-namespaces-only',
    on: namespaces,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    when: IS_SLIPWAY,
    rules: [
      {
        require: `request.operation != 'DELETE' && object.metadata.name == '${CLOUD_CONFIG.namespace}' || [object, oldObject].all(each, each == null || ${isAutoscalerNamespace('each')})`,
        otherwise: `'Slipway may create or delete only the namespaces of its autoscalers'`,
      },
      {
        require: `object == null || object.metadata.name == '${CLOUD_CONFIG.namespace}' || ${labelOf('object', tenancyLabels.podSecurity)} == 'restricted'`,
        otherwise: `'the namespace of an autoscaler must enforce the Pod Security level restricted'`,
      },
    ],
  },
  {
    // Whoever made such a namespace first could leave rights of their own in it.
    name: 'autoscaler-namespaces',
    on: namespaces,
    operations: ['CREATE'],
    when: `object.metadata.name.startsWith('${AUTOSCALER_NAMESPACE_PREFIX}')`,
    rules: [
      {
        require: MAY_EDIT_CLUSTERS,
        otherwise: `'names that start with ${AUTOSCALER_NAMESPACE_PREFIX} are reserved for Slipway; choose another name'`,
      },
    ],
  },
  {
    name: 'own-bindings-only',
    on: roleBindings,
    operations: ['CREATE', 'UPDATE'],
    when: IS_SLIPWAY,
    rules: [
      {
        require: [
          isAutoscalerNamespace('namespaceObject'),
          "object.roleRef.kind == 'ClusterRole'",
          `(${binds(autoscalerRoleNames.manager, `'${SERVICE_ACCOUNT.namespace}'`, SERVICE_ACCOUNT.name)} || ${binds(autoscalerRoleNames.autoscaler, 'request.namespace', AUTOSCALER_NAME)})`,
        ].join(' && '),
        otherwise: `'Slipway may bind only its own role and that of the autoscaler, in the namespace of that autoscaler'`,
      },
    ],
  },
];
