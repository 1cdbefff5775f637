import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import {
  KUBECONFIG_REQUEST_PREFIX,
  MAX_KUBECONFIG_REQUESTS,
  PUBLIC_KEY_PATTERN,
  rotationAnnotations,
} from '../../api/cluster-access.ts';
import { annotations } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { MAY_EDIT_CLUSTERS } from './callers.ts';

const unchanged = (field: string): string =>
  `object.metadata.?${field} == oldObject.metadata.?${field}`;

const IS_REQUEST = `key.startsWith('${KUBECONFIG_REQUEST_PREFIX}')`;

export const provisionedClusterPolicies: AdmissionPolicy[] = [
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
      free: `['${annotations.confirmDelete}', '${annotations.retry}', '${annotations.backup}', '${annotations.restoreSnapshot}', '${rotationAnnotations.owner}']`,
      written:
        'variables.after.filter(key, !(key in variables.before) || variables.before[key] != variables.after[key])',
    },
    rules: [
      {
        require: [
          'object.spec == oldObject.spec',
          ...['labels', 'finalizers', 'ownerReferences'].map(unchanged),
          `variables.before.all(key, key in variables.free || ${IS_REQUEST} || key in variables.after)`,
          `variables.written.all(key, key in variables.free || ${IS_REQUEST})`,
        ].join(' && '),
        otherwise: `'only an administrator may edit ProvisionedCluster ' + object.metadata.name + '; other users may set only the annotations ' + variables.free.join(', ')`,
      },
      {
        // So only Slipway can write an answer, and nobody can pass a kubeconfig of their own to another requester.
        require: `variables.written.all(key, !${IS_REQUEST} || variables.after[key].matches('${PUBLIC_KEY_PATTERN}'))`,
        otherwise: `'a request for a kubeconfig may hold only a public key; use slipway kubeconfig'`,
      },
      {
        require: `!variables.written.exists(key, ${IS_REQUEST}) || variables.after.filter(key, ${IS_REQUEST}).size() <= ${MAX_KUBECONFIG_REQUESTS}`,
        otherwise: `'ProvisionedCluster ' + object.metadata.name + ' already has ${MAX_KUBECONFIG_REQUESTS} open requests for its kubeconfig; try again in a minute'`,
      },
    ],
  },
];
