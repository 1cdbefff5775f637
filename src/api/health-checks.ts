import { z } from 'zod';
import { withRules } from './rules.ts';

const expression = z.string().min(1).max(4000);

const healthCheck = withRules(
  z.strictObject({
    apiVersion: z
      .string()
      .min(1)
      .max(317)
      .describe('The API version of the objects to check. Only its group is compared.'),
    kind: z.string().min(1).max(63).describe('The kind of the objects to check.'),
    inProgress: expression
      .optional()
      .describe('A CEL expression that is evaluated first. If true, the object is Progressing.'),
    failed: expression
      .optional()
      .describe('A CEL expression that is evaluated second. If true, the object is Degraded.'),
    current: expression.describe(
      'A CEL expression that is evaluated last. If true, the object is Healthy, and otherwise Progressing.',
    ),
  }),
  {
    cel: "(self.apiVersion.contains('/') && !self.apiVersion.startsWith('/')) || !(self.kind in ['ConfigMap', 'Secret'])",
    holds: ({ apiVersion, kind }) =>
      apiVersion.indexOf('/') > 0 || !['ConfigMap', 'Secret'].includes(kind),
    message: 'a ConfigMap or a Secret has no status to check; remove this entry',
  },
);

export const healthChecksSpec = {
  healthChecks: z
    .array(healthCheck)
    .max(50)
    .optional()
    .describe(
      "Rules that replace Slipway's own for the health of a kind, written like Flux's `healthCheckExprs`. The variables are the top-level fields of the live object, such as `status`. A change takes effect at once, and makes no revision.",
    ),
};

export type CustomHealthCheck = z.output<typeof healthCheck>;
