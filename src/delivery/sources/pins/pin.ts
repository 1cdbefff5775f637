// A pin is the whole content of one revision of a Distribution that has `source` or `secretsFrom`. With
// the archive that it names, any cluster's objects can be made from it without the spec or the network.
import { z } from 'zod';
import type { Override } from '../../../api/delivery.ts';
import type { IgnoreRule } from '../../../api/ignore-fields.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { fetchStoredJson } from '../store/stored-json.ts';

// Slipway checked these when it made the pin, and the digest shows that they have not changed since.
const record = z.custom<JsonObject>(isRecord);

const chartSettings = z.object({
  releaseName: z.string(),
  /** Weakest first. Those of the overrides come after them. */
  values: z.array(record),
  runsTests: z.boolean(),
  timeoutSeconds: z.int(),
});

const pin = z.object({
  /** Random, and the same for all of a Distribution's pins. Without it, a weak secret could be guessed from the digest. */
  salt: z.string(),
  /** For the objects that name none. */
  name: z.string(),
  namespace: z.string(),
  /** The SHA-256 of the source's files. */
  archive: z.string().optional(),
  chart: chartSettings.optional(),
  resource: record.optional(),
  /** Those of `secretsFrom`, as they are delivered. */
  secrets: z.array(record),
  overrides: z.array(z.custom<Override>(isRecord)),
  ignoreFields: z.array(z.custom<IgnoreRule>(isRecord)),
  /** The values that came from Secrets. */
  secretTexts: z.array(z.string()),
});

export type Pin = z.output<typeof pin>;
export type ChartSettings = z.output<typeof chartSettings>;

/** Undefined if it is gone from the hub. */
export const fetchPin = (hub: ObjectReader, sha256: string): Promise<Pin | undefined> =>
  fetchStoredJson(hub, sha256, pin);
