import { clusters, type Cluster } from '../../api/cluster.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { clusterApprovalRules } from './approval-rules.ts';
import { readMemberInputs, type MemberInputs } from './inputs.ts';
import { toMemberStatus, type MemberDetails } from './status.ts';

export const clusterLifecycle: Lifecycle<Cluster, MemberInputs, MemberDetails> = {
  kind: clusters,
  finalizers: ['cluster.finalizers.hextech.io'],
  approvalRules: clusterApprovalRules,
  readInputs: readMemberInputs,
  toStatus: toMemberStatus,
};
