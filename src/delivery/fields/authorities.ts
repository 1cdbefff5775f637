// The `caBundle` with which an API server checks a webhook or an extension. An injector such as
// cert-manager writes it, and manifests often carry a placeholder.
import { asText } from '../../common/json.ts';
import { fromBase64 } from '../../kube/builtin.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';
import { CRD } from '../sync/pruning.ts';

const IN_WEBHOOKS = ['webhooks', '*', 'clientConfig', 'caBundle'];

const PATHS = new Map([
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', IN_WEBHOOKS],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', IN_WEBHOOKS],
  [CRD, ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle']],
  ['APIService.apiregistration.k8s.io', ['spec', 'caBundle']],
]);

export const authorityPathOf = (type: ObjectType): string[] | undefined =>
  PATHS.get(groupKindOf(type));

export const isPlaceholder = (bundle: unknown): boolean =>
  !fromBase64(asText(bundle)).includes('-----BEGIN');
