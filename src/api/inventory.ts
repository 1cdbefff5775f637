// The records that let Slipway go on without the spec: what it may have delivered, and what it last accepted.
import { z } from 'zod';

/** On a Secret that holds one of these records: a hash of its owner's workflow id. */
export const RECORD_OF_LABEL = 'slipway.dev/record-of';

export const objectRef = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
});

const packedPart = z.strictObject({
  secret: z.string().describe('The name of the Secret in `slipway-system` that lists the objects.'),
  digest: z.string().describe('A digest of the list.'),
  count: z.int().describe('The number of objects in the list.'),
});

export const inventory = z.strictObject({
  objects: z
    .array(objectRef)
    .describe('The objects that may have been delivered, besides those in `packed`.'),
  packed: z
    .array(packedPart)
    .optional()
    .describe('The lists of objects that are too long for status. Each is kept in a Secret.'),
  split: z
    .strictObject({ wanted: z.string(), formerObjects: z.int(), formerParts: z.int() })
    .optional()
    .describe(
      'For objects that cannot be told from the spec alone: a digest of those that are still `wanted`, and how many of the first entries in `objects` and in `packed` no longer are.',
    ),
  clusters: z.array(z.string()).describe('The clusters to which they may have been delivered.'),
});

const lastValidSpec = z.strictObject({
  source: z.string().describe('The UID and the generation of the object that had this spec.'),
  packed: z
    .string()
    .optional()
    .describe(
      'The spec, compressed, if it is small and holds no Secret. Otherwise it is kept in a Secret in `slipway-system`.',
    ),
  isStored: z.boolean().optional().describe('True once that Secret has been written.'),
});

export const recordsStatus = {
  inventory: inventory
    .optional()
    .describe(
      'The objects and clusters that Slipway may have written to. Slipway records them before each delivery, and uses the record to find what it must remove.',
    ),
  lastValidSpec: lastValidSpec
    .optional()
    .describe(
      'The last spec that Slipway began to deliver. It stays in force while a later spec is invalid.',
    ),
};

export type PackedPart = z.output<typeof packedPart>;
export type LastValidSpec = z.output<typeof lastValidSpec>;
