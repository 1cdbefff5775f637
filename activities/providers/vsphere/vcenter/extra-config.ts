// A VM's advanced settings, which hold its guest data too.
import { z } from 'zod';
import { many } from './shapes.ts';
import type { Struct } from './soap.ts';

/** An empty value removes its key. */
export const toExtraConfig = (values: Record<string, string>): Struct[] =>
  Object.entries(values).map(([key, $text]) => ({ key, value: { $type: 'xsd:string', $text } }));

export const extraConfigShape = many(
  z.object({ key: z.string(), value: z.string().catch('') }),
).transform((entries): Partial<Record<string, string>> =>
  Object.fromEntries(entries.map(({ key, value }) => [key, value])),
);
