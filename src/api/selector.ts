import { z } from 'zod';
import * as fields from './fields.ts';
import { withRules } from './rules.ts';

const requirement = withRules(
  z.strictObject({
    key: z.string().max(317),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string().max(63)).max(100).optional(),
  }),
  {
    cel: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
    holds: ({ operator, values = [] }) =>
      operator === 'In' || operator === 'NotIn' ? values.length > 0 : values.length === 0,
    message: 'the operators In and NotIn need values, and Exists and DoesNotExist take no values',
  },
);

export const clusterSelector = z
  .strictObject({
    names: z.array(z.string().max(253)).min(1).max(2000).optional(),
    regions: fields.regions.optional(),
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: z.array(requirement).max(20).optional(),
  })
  .meta({ opaque: true });

export const SELECTED_BY =
  'Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.';

export type ClusterSelector = z.output<typeof clusterSelector>;
