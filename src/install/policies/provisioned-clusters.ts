import type { AdmissionPolicy } from '../../api/admission-policy.ts';
import { annotations } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { MAY_EDIT_CLUSTERS } from './callers.ts';

const unchanged = (field: string): string =>
  `object.metadata.?${field} == oldObject.metadata.?${field}`;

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
];
