// The last valid spec, which stays in force while a later one is invalid, so that failover and the repair
// of drift go on. An edit is accepted or refused as a whole: new targets never get old content.
import { z } from 'zod';
import type { LastValidSpec } from '../../api/inventory.ts';
import { digest } from '../../common/digest.ts';
import { Stalled, type Problem } from '../../common/failures.ts';
import { toJson } from '../../common/json-text.ts';
import { isRecord, omitAt, type JsonObject } from '../../common/json.ts';
import { secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyText, metadataOf, type ObjectKey } from '../../kube/objects.ts';
import { packJson, unpackJson } from '../../kube/packed-json.ts';
import {
  contentOf,
  isApplication,
  isPinned,
  specContentOf,
  type Deliverable,
} from '../content/content.ts';
import { ownerIdOf } from '../intent/owner-id.ts';
import { findSpecProblem, sourceOf, specProblemOf } from '../intent/spec-problems.ts';
import { rolloutInForceOf } from '../rollouts/gates.ts';
import { fetchStoredContent, fitsIntoSecret } from '../rollouts/revision-secrets.ts';
import { currentDigestOf } from '../rollouts/revisions.ts';
import { pinnedSpecDigestOf } from '../sources/pins/requests.ts';
import { ownerHashOf, RECORD_KEY, recordKeyOf, recordSecret } from './record-secrets.ts';

/** The characters of a spec that is kept in status, before and after it is packed. */
const MAX_INLINE = { text: 16_384, packed: 2048 };

const keptSpec = z.object({ source: z.string(), spec: z.custom<JsonObject>(isRecord) });

export const specKeyOf = (owner: Deliverable): ObjectKey =>
  recordKeyOf(`spec-${ownerHashOf(owner)}`);

const withoutContent = (owner: Deliverable, spec: JsonObject = owner.spec): JsonObject =>
  omitAt(spec, [], ...Object.keys(specContentOf(owner)));

/** A rollout already stores the content, as a revision. */
const toKeep = (object: Deliverable): z.output<typeof keptSpec> => ({
  source: sourceOf(object),
  spec: rolloutInForceOf(object) ? withoutContent(object) : object.spec,
});

/** The record to write before a valid spec is delivered. If the stored record is for this spec, that itself. */
export function lastValidSpecOf(object: Deliverable): LastValidSpec {
  const source = sourceOf(object);
  if (object.status?.lastValidSpec?.source === source) return object.status.lastValidSpec;
  const kept = toKeep(object);
  const text = toJson(kept);
  if (text.length > MAX_INLINE.text || text.includes('"kind":"Secret"')) return { source };
  const packed = packJson(kept);
  return packed.length > MAX_INLINE.packed ? { source } : { source, packed };
}

/** Makes the Secret match the record for the object's valid spec, with at most one write. `object` still has the earlier record. */
export async function storeLastValidSpec(
  hub: KubeClient,
  object: Deliverable,
  record: LastValidSpec,
): Promise<void> {
  const before = object.status?.lastValidSpec;
  const key = specKeyOf(object);
  const packed = record.packed ? undefined : packJson(toKeep(object));
  if (packed && fitsIntoSecret(packed)) {
    await hub.apply(metadataOf(secrets), recordSecret(object, key.name, packed));
  } else if (before && !before.packed) {
    await hub.delete(secrets, key);
  }
}

/** A sync does not end before the Secret is written, so the report of one can say that it is. */
export const afterSync = (record: LastValidSpec): LastValidSpec =>
  record.packed ? record : { ...record, isStored: true };

export interface SpecInForce {
  /** With its last valid spec, if it has `specProblem`. Only its status may be written. */
  object: Deliverable;
  specProblem?: Problem;
}

/** Costs no request while the spec is valid. Throws the spec's problem if there is no earlier spec to go on with. */
export async function fetchSpecInForce(hub: KubeClient, live: Deliverable): Promise<SpecInForce> {
  const specProblem = await findSpecProblem(live);
  if (!specProblem) return { object: live };
  const spec = await fetchEarlierSpec(hub, live);
  const object = spec && ({ ...live, spec } as Deliverable);
  if (!object || specProblemOf(object) || !hasItsPin(object)) {
    throw new Stalled(specProblem.reason, specProblem.message);
  }
  return { object, specProblem };
}

/** A later edit may have been pinned just before the invalid one. Its content must not reach the earlier targets. */
function hasItsPin(object: Deliverable): boolean {
  if (isApplication(object) || !isPinned(object.spec)) return true;
  const { rollout, source } = object.status ?? {};
  return rollout
    ? currentDigestOf(rollout) === digest(contentOf(object))
    : source?.spec === pinnedSpecDigestOf(object.spec);
}

/** The workflow goes on with a rollout exactly if status has one, so the spec that this gives agrees with that. */
async function fetchEarlierSpec(
  hub: KubeClient,
  live: Deliverable,
): Promise<JsonObject | undefined> {
  const kept = await fetchKeptSpec(hub, live);
  const { rollout } = live.status ?? {};
  if (!rollout) {
    const hasContent = kept?.resource ?? kept?.template ?? kept?.source ?? kept?.secretsFrom;
    return kept && hasContent ? omitAt(kept, [], 'rollout') : undefined;
  }

  const revision = currentDigestOf(rollout);
  const content = revision && (await fetchStoredContent(hub, ownerIdOf(live), revision));
  const stages = kept?.rollout ?? rolloutInForceOf(live);
  if (!content || !stages) return undefined;
  const settings = withoutContent(live, kept);
  if ('pin' in content) return { ...settings, rollout: stages };
  return { ...omitAt(settings, [], 'source', 'secretsFrom'), ...content, rollout: stages };
}

async function fetchKeptSpec(hub: KubeClient, live: Deliverable): Promise<JsonObject | undefined> {
  const record = live.status?.lastValidSpec;
  if (!record) return undefined;
  const key = specKeyOf(live);
  const packed = record.packed ?? (await hub.get(secrets, key))?.data?.[RECORD_KEY];
  if (!packed) return undefined;
  const { source, spec } = unpackJson(packed, keptSpec, {
    source: record.packed ? 'status.lastValidSpec' : `Secret ${keyText(key)}`,
    remedy: 'correct the spec, which "slipway validate" finds invalid',
  });
  // After a crash or a restore the Secret may hold an older spec, and delivering that would undo a release.
  return source === record.source ? spec : undefined;
}
