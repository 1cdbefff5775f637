import { renderPolicy, type AdmissionPolicy } from '../api/admission-policy.ts';
import { applications } from '../api/application.ts';
import { clusterClaims } from '../api/cluster-claim.ts';
import { distributions } from '../api/distribution.ts';
import { fleetUpgrades } from '../api/fleet-upgrade.ts';
import {
  annotations,
  labels,
  ownerKubeconfigName,
  ownerPasswordName,
  SYSTEM_NAMESPACE,
} from '../api/names.ts';
import { provisionedClusters } from '../api/provisioned-cluster.ts';
import { secrets } from '../kube/builtin.ts';
import type { Manifest } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { SERVICE_ACCOUNT } from './roles.ts';

/** Only Slipway and administrators may update a ProvisionedCluster, so this right identifies them. */
const MAY_EDIT_CLUSTERS = `authorizer.group('${groupOf(provisionedClusters)}').resource('${provisionedClusters.plural}').namespace(request.?namespace.orValue('')).check('update').allowed()`;

const IS_SLIPWAY = `request.userInfo.username == 'system:serviceaccount:${SYSTEM_NAMESPACE}:${SERVICE_ACCOUNT.name}'`;

const phases = {
  before: "oldObject.?status.?phase.orValue('Awaiting')",
  after: "object.?status.?phase.orValue('Awaiting')",
};

const unchanged = (field: string): string =>
  `object.metadata.?${field} == oldObject.metadata.?${field}`;

const definitions: AdmissionPolicy[] = [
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
  {
    name: 'cluster-deletion',
    on: provisionedClusters,
    operations: ['DELETE'],
    rules: [
      {
        require: `oldObject.metadata.?annotations[?'${annotations.confirmDelete}'].orValue('') == oldObject.metadata.name`,
        otherwise: `'deleting ProvisionedCluster ' + oldObject.metadata.name + ' destroys its machines; to confirm, set the annotation ${annotations.confirmDelete}=' + oldObject.metadata.name + ', or use slipway delete'`,
      },
    ],
  },
  {
    name: 'cluster-edits',
    on: provisionedClusters,
    operations: ['UPDATE'],
    when: `!${MAY_EDIT_CLUSTERS}`,
    variables: {
      before: 'oldObject.metadata.?annotations.orValue({})',
      after: 'object.metadata.?annotations.orValue({})',
      free: `['${annotations.confirmDelete}', '${annotations.retry}']`,
    },
    rules: [
      {
        require: [
          'object.spec == oldObject.spec',
          ...['labels', 'finalizers', 'ownerReferences'].map(unchanged),
          'variables.before.all(key, key in variables.free || key in variables.after)',
          'variables.after.all(key, key in variables.free || key in variables.before && variables.before[key] == variables.after[key])',
        ].join(' && '),
        otherwise: `'only an administrator may edit ProvisionedCluster ' + object.metadata.name + '; other users may set only the annotations ' + variables.free.join(' and ')`,
      },
    ],
  },
  // The rest of the status decides what Slipway deletes in members, so an approver must not write it.
  ...[distributions, applications, fleetUpgrades].map((on): AdmissionPolicy => ({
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
  })),
  {
    name: 'own-secrets-only',
    on: secrets,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    when: `${IS_SLIPWAY} && request.namespace != '${SYSTEM_NAMESPACE}'`,
    rules: [
      {
        require: `[object, oldObject].all(secret, secret == null || secret.type == 'Opaque' && ['${ownerKubeconfigName('')}', '${ownerPasswordName('')}'].exists(suffix, secret.metadata.name.endsWith(suffix)) && secret.metadata.?labels[?'${labels.clusterId}'].hasValue())`,
        otherwise: `'outside ${SYSTEM_NAMESPACE}, Slipway may write or delete only the kubeconfig and password Secrets that it created'`,
      },
    ],
  },
];

/** The admission policies with their bindings, except those for the API groups of other products. */
export const policies = (exceptGroups: string[] = []): Manifest[] =>
  definitions.filter(({ on }) => !exceptGroups.includes(groupOf(on))).flatMap(renderPolicy);
