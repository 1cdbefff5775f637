import type { Manifest, Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { managedBySlipway } from './names.ts';

/**
 * A ValidatingAdmissionPolicy. It holds rules about a deletion or about the caller, neither of
 * which a CRD's own rules can see.
 */
export interface AdmissionPolicy {
  name: string;
  on: Resource;
  subresource?: string;
  operations: ('CREATE' | 'UPDATE' | 'DELETE')[];
  namespaceSelector?: object;
  when?: string;
  variables?: Record<string, string>;
  /**
   * Both fields are CEL. `require` must be true, and `otherwise` gives the message if it is not.
   */
  rules: { require: string; otherwise: string }[];
}

export function renderPolicy({
  name: shortName,
  on,
  subresource = '',
  operations,
  namespaceSelector,
  when,
  variables,
  rules,
}: AdmissionPolicy): Manifest[] {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: `${shortName}.slipway.dev`, labels: managedBySlipway };
  const resourceRules = [
    {
      apiGroups: [groupOf(on)],
      apiVersions: ['*'],
      resources: [on.plural + subresource],
      operations,
    },
  ];
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: { resourceRules, namespaceSelector },
    matchConditions: when && [{ name: 'caller', expression: when }],
    variables:
      variables && Object.entries(variables).map(([name, expression]) => ({ name, expression })),
    validations: rules.map(({ require, otherwise }) => ({
      expression: require,
      messageExpression: otherwise,
      reason: 'Forbidden',
    })),
  };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ];
}
