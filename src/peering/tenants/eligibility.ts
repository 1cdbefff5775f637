import { liqoLabels } from '../../api/liqo-names.ts';
import type { Problem } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import { whyInvalidClusterId } from '../credentials/cluster-ids.ts';
import type { TenantInputs } from './inputs.ts';

/** Why this Tenant cannot represent its consumer at all. Such a Tenant gets no finalizer and no rights. */
export function findTenantProblem(inputs: TenantInputs): Problem | undefined {
  const { namespace, consumerID, peerLabel, providerID, duplicateOf } = inputs;
  if (!consumerID) {
    return {
      reason: 'InvalidClusterID',
      message: "spec.clusterID is missing; set it to the consumer's cluster ID",
    };
  }
  const flaw =
    consumerID === providerID ? "is this provider's own" : whyInvalidClusterId(consumerID);
  if (flaw) {
    return {
      reason: 'InvalidClusterID',
      message: `The cluster ID ${consumerID} ${flaw}; give the consumer another ID`,
    };
  }
  if (peerLabel !== consumerID) {
    return {
      reason: 'WrongLabels',
      message: `The label ${liqoLabels.peer} differs from spec.clusterID; set the label to ${consumerID}`,
    };
  }
  if (!inputs.tenantNamespaces.includes(namespace)) {
    return {
      reason: 'WrongLabels',
      message: `Namespace ${namespace} is not the tenant namespace of ${consumerID}; label it ${liqoLabels.tenantNamespace}=true and ${liqoLabels.peer}=${consumerID}, or move the Tenant`,
    };
  }
  if (inputs.tenantNamespaces.length > 1) {
    return {
      reason: 'Ambiguous',
      message: `Namespaces ${formatList(inputs.tenantNamespaces)} are all labelled for ${consumerID}; remove the labels from all but one`,
    };
  }
  if (duplicateOf) {
    return {
      reason: 'Duplicate',
      message: `Tenant ${duplicateOf} already represents ${consumerID}; delete one of the two Tenants`,
    };
  }
  return undefined;
}
