import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import { applications } from '../../api/application.ts';
import { distributions } from '../../api/distribution.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import { IS_SLIPWAY, MAY_EDIT_CLUSTERS } from './callers.ts';

export const approvalPolicies: AdmissionPolicy[] =
  // The rest of the status decides what Slipway deletes in members, so an approver must not write it.
  [distributions, applications, fleetUpgrades].map((on): AdmissionPolicy => ({
    name: `${on.kind.toLowerCase()}-approvals`,
    on,
    subresource: '/status',
    operations: ['UPDATE'],
    when: `!(${IS_SLIPWAY}) && !${MAY_EDIT_CLUSTERS}`,
    variables: { before: 'oldObject.?status.orValue({})', after: 'object.?status.orValue({})' },
    rules: [
      {
        require: ['before', 'after']
          .map(
            (side) =>
              `variables.${side}.all(key, key == 'approvals' || key in variables.before && key in variables.after && variables.before[key] == variables.after[key])`,
          )
          .join(' && '),
        otherwise: `'an approver may write only status.approvals of ${on.kind} ' + object.metadata.name + '; use slipway approve'`,
      },
    ],
  }));
