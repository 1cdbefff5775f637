import type { Problem } from '../../common/failures.ts';
import { findCopyProblem, findOriginalProblem } from '../replication/eligibility.ts';
import type { RenewInputs } from './inputs.ts';

/** Why a Renew cannot be copied to the provider, or cannot be answered there. */
export function findRenewProblem(inputs: RenewInputs): Problem | undefined {
  if (inputs.role === 'original') return findOriginalProblem(inputs);
  const problem = findCopyProblem(inputs);
  if (problem) return problem;
  if (inputs.tenantCondition === 'Drained') {
    return {
      reason: 'TenantDrained',
      message:
        "The Tenant is drained; the provider's administrator must set its spec.tenantCondition to Active",
    };
  }
  if (inputs.targetFingerprint === undefined) {
    return {
      reason: 'UnknownIdentity',
      message:
        'The Renew names no identity that this provider issued; set spec.identityType to ControlPlane, or to ResourceSlice with spec.resourceSliceRef',
    };
  }
  return undefined;
}
