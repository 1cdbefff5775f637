import type { Problem } from '../../common/failures.ts';
import type { IdentityInputs } from './inputs.ts';

/** Why no kubeconfig can be written for this Identity. */
export function findIdentityProblem(inputs: IdentityInputs): Problem | undefined {
  const { providerID, type, remoteNamespace, duplicateOf } = inputs;
  const isPresent = {
    'spec.clusterID': Boolean(providerID),
    'spec.type': Boolean(type),
    'spec.namespace': type !== 'ControlPlane' || Boolean(remoteNamespace),
    'spec.authParams.apiServer': inputs.hasApiServer,
    'spec.authParams.signedCRT': inputs.hasCredential,
  };
  const missing = Object.entries(isPresent)
    .filter(([, present]) => !present)
    .map(([field]) => field);
  if (missing.length > 0) {
    return {
      reason: 'Incomplete',
      message: `The Identity lacks ${missing.join(', ')}; generate it from the status of the provider's Tenant`,
    };
  }
  if (duplicateOf) {
    return {
      reason: 'Duplicate',
      message: `Identity ${duplicateOf} is already the control-plane Identity for ${providerID}; delete one of the two Identities`,
    };
  }
  return undefined;
}
