import { renderPolicy } from '../../api/admission-policy.ts';
import type { Manifest } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';
import { approvalPolicies } from './approvals.ts';
import { autoscalerPolicies } from './autoscalers.ts';
import { claimPolicies } from './claims.ts';
import { provisionedClusterPolicies } from './provisioned-clusters.ts';
import { secretPolicies } from './secrets.ts';

const definitions = [
  ...claimPolicies,
  ...provisionedClusterPolicies,
  ...approvalPolicies,
  ...secretPolicies,
  ...autoscalerPolicies,
];

/** The admission policies with their bindings, except those for the API groups of other products. */
export const policies = (exceptGroups: string[] = []): Manifest[] =>
  definitions.filter(({ on }) => !exceptGroups.includes(groupOf(on))).flatMap(renderPolicy);
