import { z } from 'zod';
import { podLabelsOf } from '../workload.ts';
import type { Trait } from './trait.ts';

const POD_COUNT_MESSAGE = 'must be a whole number or a percentage';
const podCount = z
  .union([z.int().min(0), z.string().regex(/^\d+%$/, POD_COUNT_MESSAGE)], POD_COUNT_MESSAGE)
  .optional();

const settings = z
  .strictObject({ maxUnavailable: podCount, minAvailable: podCount })
  .refine(
    ({ maxUnavailable, minAvailable }) => (maxUnavailable ?? minAvailable) !== undefined,
    'set maxUnavailable or minAvailable',
  );

export const podUnavailableBudget: Trait<z.output<typeof settings>> = {
  settings,
  render({ maxUnavailable, minAvailable }, workload) {
    const matchLabels = podLabelsOf(workload);
    if (!matchLabels) throw new Error("the workload's pods have no labels to select them by");
    const budget = maxUnavailable === undefined ? { minAvailable } : { maxUnavailable };
    const { apiVersion, kind, metadata } = workload;
    return [
      {
        apiVersion: 'policy.kruise.io/v1alpha1',
        kind: 'PodUnavailableBudget',
        spec: { targetRef: { apiVersion, kind, name: metadata.name }, ...budget },
      },
      {
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        spec: { selector: { matchLabels }, ...budget },
      },
    ];
  },
};
