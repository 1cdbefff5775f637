import { liqoLabels } from '../../api/liqo-names.ts';
import type { Problem } from '../../common/failures.ts';
import type { CopyInputs, OriginalInputs } from './inputs.ts';

/** Why an original cannot be copied to a provider yet. */
export function findOriginalProblem(inputs: OriginalInputs): Problem | undefined {
  const { namespace, destination, namedProvider, linkVersion } = inputs;
  if (!destination) {
    return {
      reason: 'MissingLabels',
      message: `No label says which provider gets a copy; add the labels ${liqoLabels.replication}=true and ${liqoLabels.destination}=${namedProvider ?? "the provider's cluster ID"}`,
    };
  }
  if (linkVersion === undefined) {
    return {
      reason: 'NoIdentity',
      message: `Namespace ${namespace} has no control-plane kubeconfig for ${destination}; finish the handshake, or move this object to the namespace of the control-plane Identity`,
    };
  }
  return undefined;
}

/** Why the provider does not answer a copy. A consumer writes its copies, so every ID in them is checked. */
export function findCopyProblem(inputs: CopyInputs): Problem | undefined {
  const { namespace, namespacePeer, consumerID, providerID } = inputs;
  const { specConsumerID = consumerID, specProviderID = providerID } = inputs;
  if (specConsumerID !== consumerID || namespacePeer !== consumerID) {
    return {
      reason: 'WrongConsumer',
      message: `spec.consumerClusterID and the label ${liqoLabels.origin} must both name the tenant of namespace ${namespace}; correct them`,
    };
  }
  if (specProviderID !== providerID) {
    return {
      reason: 'WrongProvider',
      message: `This provider is ${providerID}; correct spec.providerClusterID`,
    };
  }
  if (!inputs.tenantCondition) {
    return {
      reason: 'TenantNotFound',
      message: `Namespace ${namespace} has no accepted Tenant; finish the handshake first`,
    };
  }
  return undefined;
}
