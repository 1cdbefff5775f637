import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { MAY_EDIT_CLUSTERS } from './callers.ts';

const phases = {
  before: "oldObject.?status.?phase.orValue('Awaiting')",
  after: "object.?status.?phase.orValue('Awaiting')",
};

export const claimPolicies: AdmissionPolicy[] = [
  {
    name: 'claim-deletion',
    on: clusterClaims,
    operations: ['DELETE'],
    rules: [
      {
        require: `${phases.before} != 'Approved'`,
        otherwise: `'claim ' + oldObject.metadata.name + ' is approved, so it cannot be deleted yet; delete its cluster first: slipway delete provisionedcluster/' + oldObject.spec.clusterName + ' -n ' + request.namespace`,
      },
    ],
  },
  {
    name: 'claim-decisions',
    on: clusterClaims,
    subresource: '/status',
    operations: ['UPDATE'],
    variables: phases,
    rules: [
      {
        require: `variables.after == variables.before || variables.after in ['Approved', 'Rejected'] || ${MAY_EDIT_CLUSTERS}`,
        otherwise: `'a decision on claim ' + object.metadata.name + ' must be Approved or Rejected, not ' + variables.after`,
      },
      // Approving a stalled claim again would change nothing, so the approver is told what does help.
      {
        require: `variables.before != 'Error' || variables.after != 'Approved' || object.status.?approvedGeneration.orValue(0) != object.metadata.generation || object.status.?observedInputs != oldObject.status.?observedInputs || !object.status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True')`,
        otherwise: `'claim ' + object.metadata.name + ' is approved already, and has failed; fix the problem in its status.message, or run slipway retry'`,
      },
    ],
  },
];
