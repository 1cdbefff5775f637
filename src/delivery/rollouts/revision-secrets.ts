// The Secrets that hold the revisions of a Distribution or an Application.
import { z } from 'zod';
import type { Override } from '../../api/delivery.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { Revision } from '../../api/rollout.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { isRecord, type JsonObject } from '../../common/json.ts';
import { secrets } from '../../kube/builtin.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import { packJson, unpackJson } from '../../kube/packed-json.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Content, Deliverable } from '../content/content.ts';

export const CONTENT_KEY = 'content.json.gz';

// The content's digest identifies the revision, so parsing must not add, drop or change any field.
// These schemas check only the shape. The hub checked the rest when the content was in the spec.
const manifest = z.custom<JsonObject>(isRecord);
const overrides = z.array(z.custom<Override>(isRecord)).optional();
const traits = z.array(z.looseObject({ kind: z.string() })).optional();
const storedContent: z.ZodType<Content> = z.union([
  z.looseObject({ pin: z.string() }),
  z.looseObject({ resource: manifest, overrides }),
  z.looseObject({ template: manifest, traits, overrides }),
]);

export const revisionKeyOf = (ownerId: string, contentDigest: string): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: `revision-${digest(ownerId)}-${contentDigest}`,
});

export const MAX_SECRET_BYTES = 1024 * 1024;

export const fitsIntoSecret = (packed: string): boolean =>
  Buffer.byteLength(packed, 'base64') <= MAX_SECRET_BYTES;

/** Throws Stalled if the content does not fit into a Secret. */
export function packRevision(content: Content): string {
  const packed = packJson(content);
  if (fitsIntoSecret(packed)) return packed;
  throw new Stalled(
    'RevisionTooLarge',
    'the spec is over 1 MiB even when compressed, so it cannot be kept for a rollback or an approval; split it',
  );
}

/** Undefined if the Secret is gone. */
export async function fetchStoredContent(
  hub: ObjectReader,
  ownerId: string,
  contentDigest: string,
): Promise<Content | undefined> {
  const key = revisionKeyOf(ownerId, contentDigest);
  const packed = (await hub.get(secrets, key))?.data?.[CONTENT_KEY];
  if (!packed) return undefined;
  return unpackJson(packed, storedContent, {
    source: `Secret ${keyText(key)}`,
    remedy: 'restore it from a backup or delete it, then run "slipway retry"',
  });
}

/** The revisions that some cluster holds or may be given. */
export function revisionsInUse({ status }: Deliverable): Revision[] {
  const { rollout, copies = [] } = status ?? {};
  const inUse = new Set([
    rollout?.revision,
    rollout?.stableRevision,
    ...copies.map(({ revision }) => revision),
    ...(rollout?.late ?? []).map(({ rolledBackTo }) => rolledBackTo),
  ]);
  return rollout?.history.filter(({ revision }) => inUse.has(revision)) ?? [];
}
