import { z } from 'zod';

const ignoreRule = z.strictObject({
  target: z
    .strictObject({ kind: z.string().optional(), name: z.string().optional() })
    .optional()
    .describe(
      "Selects the objects, by `kind` and `name`. If unset, the rule is for an Application's workload, or for every object of a Distribution.",
    ),
  paths: z
    .array(z.string().max(512))
    .min(1)
    .max(50)
    .describe(
      'The fields, as JSON pointers such as `/spec/replicas`. A number is a position in a list of the manifest, and `*` stands for every item or key. Write `~1` for a `/` in a key.',
    ),
});

export type IgnoreRule = z.output<typeof ignoreRule>;

export const ignoreFieldsSpec = {
  ignoreFields: z
    .array(ignoreRule)
    .max(100)
    .optional()
    .describe(
      "Fields of the delivered objects that Slipway leaves to others. It uses the manifest's value when it creates the object. After that it never changes the field, and a change in the member is not drift.",
    ),
};
