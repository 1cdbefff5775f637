import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import { AUTOSCALER_NAME } from '../../api/autoscaler.ts';
import {
  labels,
  ownerKubeconfigName,
  ownerPasswordName,
  SYSTEM_NAMESPACE,
} from '../../api/names.ts';
import { secrets } from '../../kube/builtin.ts';
import { isAutoscalerNamespace } from './autoscalers.ts';
import { IS_SLIPWAY } from './callers.ts';

export const secretPolicies: AdmissionPolicy[] = [
  {
    name: 'own-secrets-only',
    on: secrets,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    when: `${IS_SLIPWAY} && request.namespace != '${SYSTEM_NAMESPACE}'`,
    rules: [
      {
        require: `[object, oldObject].all(secret, secret == null || secret.type == 'Opaque' && (['${ownerKubeconfigName('')}', '${ownerPasswordName('')}'].exists(suffix, secret.metadata.name.endsWith(suffix)) || secret.metadata.name == '${AUTOSCALER_NAME}' && ${isAutoscalerNamespace('namespaceObject')}) && secret.metadata.?labels[?'${labels.clusterId}'].hasValue())`,
        otherwise: `'outside ${SYSTEM_NAMESPACE}, Slipway may write or delete only the kubeconfig and password Secrets that it created'`,
      },
    ],
  },
];
