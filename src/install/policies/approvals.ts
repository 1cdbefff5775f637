import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import { applications } from '../../api/application.ts';
import { approvalLabels, approvals, approvalSpec } from '../../api/approval.ts';
import { distributions } from '../../api/distribution.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import { groupOf } from '../../kube/refs.ts';
import { APPROVE } from '../roles.ts';
import { IS_SLIPWAY, MAY_EDIT_CLUSTERS } from './callers.ts';
import { labelOf } from './labels.ts';

const unchanged = (parent: string, fields: readonly string[]): string =>
  fields.map((field) => `object.${parent}.?${field} == oldObject.${parent}.?${field}`).join(' && ');

const REQUEST_FIELDS = Object.keys(approvalSpec.shape).filter((field) => field !== 'decision');

/** The right to decide on a cluster-scoped subject must be held cluster-wide, and not only where its Approval is. */
const MAY_DECIDE = `authorizer.group('${groupOf(approvals)}').resource('${approvals.plural}').namespace(variables.kind in ['Cluster', 'FleetUpgrade'] ? '' : request.namespace).name(variables.kind).check('${APPROVE}').allowed()`;

const decisions: AdmissionPolicy = {
  name: 'approval-decisions',
  on: approvals,
  operations: ['CREATE', 'UPDATE'],
  when: `!(${IS_SLIPWAY})`,
  variables: {
    kind: 'object.spec.subject.kind',
    state: labelOf('object', approvalLabels.state),
    isAdministrator: MAY_EDIT_CLUSTERS,
    wasDecided: 'oldObject != null && has(oldObject.spec.decision)',
    // A backup holds the decisions of other people. Slipway never acts on a closed one.
    isRestore: `oldObject == null && (!has(object.spec.decision) || variables.state == 'Closed') && variables.isAdministrator`,
    decides: 'has(object.spec.decision) && !variables.wasDecided && !variables.isRestore',
  },
  rules: [
    {
      require: `oldObject != null || variables.isRestore || variables.decides && object.spec.topic == 'Request' && variables.state == 'Waiting' && ${labelOf('object', approvalLabels.subjectKind)} == variables.kind && !has(object.metadata.finalizers) && !has(object.metadata.ownerReferences)`,
      otherwise: `'Slipway creates Approvals; to decide on ' + variables.kind + ' ' + object.spec.subject.name + ', use slipway approve or slipway reject'`,
    },
    {
      require: `oldObject == null || ${unchanged('spec', REQUEST_FIELDS)} && ${Object.values(
        approvalLabels,
      )
        .map((key) => `${labelOf('object', key)} == ${labelOf('oldObject', key)}`)
        .join(
          ' && ',
        )} && (${unchanged('metadata', ['finalizers', 'ownerReferences'])} || variables.isAdministrator)`,
      otherwise: `'only spec.decision of Approval ' + object.metadata.name + ' may be written'`,
    },
    {
      require: `!variables.wasDecided || ${unchanged('spec', ['decision'])}`,
      otherwise: `'Approval ' + object.metadata.name + ' has been decided by ' + oldObject.spec.decision.by + ', and a decision cannot be changed'`,
    },
    {
      require: `!variables.decides || ${MAY_DECIDE}`,
      otherwise: `request.userInfo.username + ' may not decide on a ' + variables.kind + '; that takes the verb ${APPROVE} on approvals named ' + variables.kind + ', which ' + (variables.kind.endsWith('Claim') || variables.kind == 'ProvisionedCluster' ? 'the role slipway-approver has' : variables.kind == 'Cluster' ? 'administrators have' : 'the role slipway-release-approver has')`,
    },
    {
      require: `!variables.decides || object.spec.decision.by == request.userInfo.username`,
      otherwise: `'spec.decision.by must be your own user name, ' + request.userInfo.username`,
    },
    {
      require: `!variables.decides || !has(object.spec.decision.recordedAt) && !has(object.spec.decision.tookEffect)`,
      otherwise: `'only Slipway writes spec.decision.recordedAt and spec.decision.tookEffect; leave them out'`,
    },
  ],
};

/** The status decides what Slipway delivers and deletes in members, so no role of a hub's own may write it. */
const statusWrites = [distributions, applications, fleetUpgrades].map((on): AdmissionPolicy => ({
  name: `${on.kind.toLowerCase()}-approvals`,
  on,
  subresource: '/status',
  operations: ['UPDATE'],
  when: `!(${IS_SLIPWAY}) && !${MAY_EDIT_CLUSTERS}`,
  rules: [
    {
      require: 'object.?status == oldObject.?status',
      otherwise: `'only Slipway writes the status of ${on.kind} ' + object.metadata.name + '; to approve a stage, use slipway approve'`,
    },
  ],
}));

export const approvalPolicies: AdmissionPolicy[] = [decisions, ...statusWrites];
