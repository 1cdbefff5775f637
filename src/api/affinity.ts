// Kubernetes' own affinity types. Slipway passes their values on unchanged.
import { z } from 'zod';

const names = z.array(z.string()).optional();
const requirements = z
  .array(z.strictObject({ key: z.string(), operator: z.string(), values: names }))
  .optional();

const nodeTerm = z.strictObject({ matchExpressions: requirements, matchFields: requirements });

export const nodeAffinity = z.strictObject({
  requiredDuringSchedulingIgnoredDuringExecution: z
    .strictObject({ nodeSelectorTerms: z.array(nodeTerm) })
    .optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(z.strictObject({ weight: z.int(), preference: nodeTerm }))
    .optional(),
});

const selector = z
  .strictObject({
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: requirements,
  })
  .optional();

const podTerm = z.strictObject({
  topologyKey: z.string(),
  labelSelector: selector,
  namespaceSelector: selector,
  namespaces: names,
  matchLabelKeys: names,
  mismatchLabelKeys: names,
});

export const podAffinity = z.strictObject({
  requiredDuringSchedulingIgnoredDuringExecution: z.array(podTerm).optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(z.strictObject({ weight: z.int(), podAffinityTerm: podTerm }))
    .optional(),
});

export type NodeAffinity = z.output<typeof nodeAffinity>;
