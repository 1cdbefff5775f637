// What a server-side apply would make of an object. The server cannot be asked what it would do after a
// change of managedFields, so that is worked out here and sent as a dry run. A real write never uses it.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type JsonObject } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { isAppliedBySlipway } from '../health/fingerprint.ts';
import { fieldsOf, fromParts, hasSelf, isItemStep, partsOf, type FieldSet } from './field-set.ts';

interface Owners {
  all?: FieldSet;
  ours?: FieldSet;
  theirs?: FieldSet;
}

/** `isOurs` picks the managers whose fields are removed if the manifest lacks them. */
export function applyLocally(
  live: KubeObject,
  manifest: Manifest,
  isOurs = isAppliedBySlipway,
): KubeObject {
  const owners = {
    all: fieldsOf(live),
    ours: fieldsOf(live, isOurs),
    theirs: fieldsOf(live, (entry) => !isOurs(entry)),
  };
  return merge(live, manifest, owners) as KubeObject;
}

const inside = ({ all, ours, theirs }: Owners, step: string): Owners => ({
  all: all?.[step],
  ours: ours?.[step],
  theirs: theirs?.[step],
});

function merge(live: unknown, wanted: unknown, owners: Owners): unknown {
  const present = partsOf(live, owners.all);
  const given = partsOf(wanted ?? (Array.isArray(live) ? [] : {}), owners.all);
  if (!present || !given || Array.isArray(live) !== Array.isArray(wanted ?? live)) return wanted;
  // As on the server, a part that the manifest lacks stays behind the one that it followed.
  const following = new Map<string | undefined, [string, unknown][]>();
  let run: [string, unknown][] = [];
  following.set(undefined, run);
  for (const [step, value] of present) {
    if (given.has(step)) {
      run = [];
      following.set(step, run);
    } else {
      run.push([step, prune(step, value, inside(owners, step))]);
    }
  }
  const parts = [...given].flatMap(([step, value]): [string, unknown][] => [
    [step, merge(present.get(step), value, inside(owners, step))],
    ...(following.get(step) ?? []),
  ]);
  return fromParts(live, [...(following.get(undefined) ?? []), ...parts]);
}

/** What stays of a part that the manifest lacks. */
function prune(step: string, value: unknown, owners: Owners): unknown {
  const { all, ours, theirs } = owners;
  if (!ours) return value;
  if (!theirs || (isItemStep(step) && !hasSelf(theirs))) return undefined;
  const parts = partsOf(value, all);
  if (!parts) return value;
  return fromParts(
    value,
    [...parts].map(([inner, part]) => [inner, prune(inner, part, inside(owners, inner))]),
  );
}

/** The JSON merge patch that turns `before` into `after`. */
export function patchBetween(before: object, after: object): JsonObject {
  const [old, next] = [
    new Map<string, unknown>(Object.entries(before)),
    new Map<string, unknown>(Object.entries(after)),
  ];
  const changes = [...new Set([...old.keys(), ...next.keys()])].flatMap((key) => {
    const [from, to] = [old.get(key), next.get(key)];
    if (isDeepStrictEqual(from, to)) return [];
    return [[key, isRecord(from) && isRecord(to) ? patchBetween(from, to) : (to ?? null)] as const];
  });
  return Object.fromEntries(changes);
}
