// The record of what a Distribution or an Application may have delivered.
import { z } from 'zod';

export const objectRef = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
});

export const inventory = z.strictObject({
  objects: z.array(objectRef).describe('The objects that may have been delivered.'),
  clusters: z.array(z.string()).describe('The clusters to which they may have been delivered.'),
});

export const recordsStatus = {
  inventory: inventory
    .optional()
    .describe(
      'The objects and clusters that Slipway may have written to. Slipway records them before each delivery, and uses the record to find what it must remove.',
    ),
};
