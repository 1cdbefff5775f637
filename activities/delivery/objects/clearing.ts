// Finds the defaults and the added fields that make a member refuse a valid manifest. No rule of any kind is
// known here: the refusal says where to look, and dry runs show what has to go.
import { describePath, type FieldPath } from '../../../src/delivery/fields/field-set.ts';
import { applyLocally, patchBetween } from '../../../src/delivery/fields/local-apply.ts';
import {
  MAX_LEVELS_UP,
  Obstacles,
  withObstaclesClaimed,
} from '../../../src/delivery/fields/obstacles.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { asRefusal, fieldsIn } from './errors.ts';
import { manifestOver, type Write } from './manifest.ts';

export interface Update {
  /** The object as it would be afterwards. */
  next: KubeObject;
  /** The live object with the managedFields that it must have before the apply. */
  claimed: KubeObject;
  /** The fields that someone added, and that the apply will remove. */
  cleared?: string[];
}

/** Each candidate costs a dry run. With more than this, the refusal is left to a person. */
const MAX_CANDIDATES = 16;
/** For all attempts to clear only a part of a field. */
const MAX_REFINEMENTS = 16;

/** Undefined if the member refuses the object with these fields cleared. */
type Attempt = (cleared: readonly FieldPath[]) => Promise<KubeObject | undefined>;

/** A dry run of applying `manifest` to the object, if it had the managedFields of `claimed`. */
export function tryOver(
  { member, resource }: Write,
  claimed: KubeObject,
  manifest: Manifest,
): Promise<KubeObject | ApiError> {
  const patch = patchBetween(claimed, applyLocally(claimed, manifest));
  return member
    .patch(resource, claimed.metadata, patch, undefined, { dryRun: true })
    .catch(asRefusal);
}

/** Undefined if clearing fields does not help, as when the manifest itself is invalid. */
export async function planClearing(write: Write, live: KubeObject): Promise<Update | undefined> {
  const manifest = await manifestOver(write, live);
  // The positions in a refusal must be those of the lists as they are merged here.
  const refusal = await tryOver(write, live, manifest);
  if (!(refusal instanceof ApiError)) return undefined;

  const obstacles = new Obstacles(applyLocally(live, manifest), manifest, fieldsIn(refusal));
  const results = new Map<string, KubeObject | ApiError>([['[]', refusal]]);
  const attempt: Attempt = async (cleared) => {
    const key = JSON.stringify(cleared);
    const result =
      results.get(key) ??
      (await tryOver(write, withObstaclesClaimed(live, manifest, cleared), manifest));
    results.set(key, result);
    return result instanceof ApiError ? undefined : result;
  };

  for (let levelsUp = 0; levelsUp <= MAX_LEVELS_UP; levelsUp++) {
    const candidates = obstacles.near(levelsUp);
    if (candidates.length > MAX_CANDIDATES) break;
    if (!(await attempt(candidates))) continue;
    const needed = await refine(await keepNeeded(candidates, [], attempt), obstacles, attempt);
    const next = await attempt(needed);
    const cleared = needed.filter((path) => obstacles.isWritten(path)).map(describePath);
    return next && { next, claimed: withObstaclesClaimed(live, manifest, needed), cleared };
  }
  return undefined;
}

/** Those of the candidates that have to go, if `others` go in any case. */
async function keepNeeded(
  candidates: readonly FieldPath[],
  others: readonly FieldPath[],
  attempt: Attempt,
): Promise<FieldPath[]> {
  let needed = [...candidates];
  for (const candidate of candidates) {
    const rest = needed.filter((path) => path !== candidate);
    if (await attempt([...others, ...rest])) needed = rest;
  }
  return needed;
}

/** Clears only a part of what someone added where that is enough, such as one of two requests. */
async function refine(
  needed: readonly FieldPath[],
  obstacles: Obstacles,
  attempt: Attempt,
): Promise<FieldPath[]> {
  const pending = [...needed];
  const settled: FieldPath[] = [];
  let allowance = MAX_REFINEMENTS;
  for (let path = pending.shift(); path; path = pending.shift()) {
    const parts = obstacles.isWritten(path) ? obstacles.inside(path) : [];
    const others = [...settled, ...pending];
    let enough: FieldPath[] | undefined;
    for (const choice of [parts.filter((part) => obstacles.isNamed(part)), parts]) {
      if (enough || choice.length === 0 || choice.length >= allowance) continue;
      allowance -= choice.length + 1;
      if (await attempt([...others, ...choice])) enough = choice;
    }
    if (enough) pending.push(...(await keepNeeded(enough, others, attempt)));
    else settled.push(path);
  }
  return settled;
}
