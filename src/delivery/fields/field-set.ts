// The sets of fields in `metadata.managedFields`. They say who wrote each field. They also show how the
// server merges each list and map, which spares Slipway from reading any schema.
import { asRecord, isRecord, recordsIn, type JsonObject } from '../../common/json.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isAppliedBySlipway } from '../health/fingerprint.ts';

/** A tree of steps: `f:<name>` into a map, and `k:<keys>` or `v:<value>` into a list. */
export interface FieldSet {
  [step: string]: FieldSet | undefined;
}

/** The steps from the root of an object to one of its fields. */
export type FieldPath = readonly string[];

/** Marks a field that is in a set itself, besides the fields in it. */
const SELF = '.';

/** The server fills in a key that an item leaves out. This is the only such key of Kubernetes' own kinds. */
const DEFAULT_KEYS: JsonObject = { protocol: 'TCP' };

/** Manifests often have these empty. The server fills them, and they would then look as if they were replaced as a whole. */
const NEVER_LEAVES = ['f:strategy', 'f:updateStrategy'];

export const entriesOf = ({ metadata }: KubeObject): JsonObject[] =>
  recordsIn(metadata.managedFields);

/** A set that names a value and nothing in it. If that is a list or a map, it is replaced as a whole. */
export const isLeaf = (set: FieldSet | undefined): boolean =>
  set !== undefined && Object.keys(set).length === 0;

export const hasSelf = (set: FieldSet | undefined): boolean =>
  isLeaf(set) || set?.[SELF] !== undefined;

export const isItemStep = (step: string): boolean => !step.startsWith('f:');

export const pathsOf = (entry: JsonObject): FieldPath[] =>
  pathsIn(asRecord(entry.fieldsV1) as FieldSet, []);

function pathsIn(set: FieldSet, above: FieldPath): FieldPath[] {
  return Object.entries(set).flatMap(([step, inner = {}]) => {
    if (step === SELF) return [above];
    const path = [...above, canonical(step)];
    return isLeaf(inner) ? [path] : pathsIn(inner, path);
  });
}

/** Go and JavaScript escape different characters in JSON. */
const canonical = (step: string): string =>
  isItemStep(step) ? step.slice(0, 2) + JSON.stringify(JSON.parse(step.slice(2))) : step;

export function setOf(paths: readonly FieldPath[], depth = 0): FieldSet {
  const groups = [...Map.groupBy(paths, (path) => path[depth] ?? SELF)];
  const mayBeLeaf = !NEVER_LEAVES.includes(paths[0]?.[depth - 1] ?? '');
  if (mayBeLeaf && groups.every(([step]) => step === SELF)) return {};
  return Object.fromEntries(groups.map(([step, group]) => [step, setOf(group, depth + 1)]));
}

/** The fields of those managers whose entries pass the test. The root is named, so that it is never a leaf. */
export const fieldsOf = (
  live: KubeObject,
  isCounted: (entry: JsonObject) => boolean = () => true,
): FieldSet => ({ [SELF]: {}, ...setOf(entriesOf(live).filter(isCounted).flatMap(pathsOf)) });

export const setAt = (set: FieldSet | undefined, path: FieldPath): FieldSet | undefined =>
  path.reduce((inner, step) => inner?.[step], set);

/** The keys of a list's item, or undefined for any other step. */
export const keysIn = (step: string): JsonObject | undefined =>
  step.startsWith('k:') ? asRecord(JSON.parse(step.slice(2))) : undefined;

/** Gives the step to each item of a list with these fields. Undefined if the list is replaced as a whole. */
export function itemStepper(known: FieldSet | undefined): ((item: unknown) => string) | undefined {
  const sample = Object.keys(known ?? {}).find((step) => /^[kv]:/.test(step));
  if (sample === undefined) return undefined;
  const keys = keysIn(sample);
  if (!keys) return (item) => `v:${JSON.stringify(item)}`;
  return (item) => {
    const values = Object.keys(keys).map((key) => [key, asRecord(item)[key] ?? DEFAULT_KEYS[key]]);
    return `k:${JSON.stringify(Object.fromEntries(values))}`;
  };
}

/** The parts that the server merges one by one, by their steps. Undefined for a value that it replaces. */
export function partsOf(
  value: unknown,
  known: FieldSet | undefined,
): Map<string, unknown> | undefined {
  if (Array.isArray(value)) {
    const stepTo = itemStepper(known);
    return stepTo && new Map(value.map((item: unknown) => [stepTo(item), item]));
  }
  if (!isRecord(value) || (isLeaf(known) && Object.keys(value).length > 0)) return undefined;
  const fields = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return new Map(fields.map(([name, inner]) => [`f:${name}`, inner]));
}

/** The reverse of `partsOf`. The result is a list if `like` is one. */
export function fromParts(like: unknown, parts: readonly [string, unknown][]): unknown {
  const present = parts.filter(([, value]) => value !== undefined);
  return Array.isArray(like)
    ? present.map(([, item]) => item)
    : Object.fromEntries(present.map(([step, value]) => [step.slice(2), value]));
}

/** Whether the two paths lead the same way for as long as both last. In `pattern`, `*` or a number is any step. */
export const overlaps = (path: FieldPath, pattern: readonly string[]): boolean =>
  pattern.slice(0, path.length).every((name, index) => {
    const step = path[index] ?? '';
    return name === '*' || (isItemStep(step) ? /^\d+$/.test(name) : step === `f:${name}`);
  });

/** Whether the path leads to a field that `pattern` names, or into one. */
export const isWithin = (path: FieldPath, pattern: readonly string[]): boolean =>
  path.length >= pattern.length && overlaps(path, pattern);

/** As in `spec.containers[main].env[DEBUG]`. */
export const describePath = (path: FieldPath): string =>
  path
    .map((step) => {
      if (!isItemStep(step)) return `.${step.slice(2)}`;
      return `[${Object.values(keysIn(step) ?? {}).join('/')}]`;
    })
    .join('')
    .slice(1);

/**
 * The object as it would be if these fields were Slipway's, so that its next apply removes those that the
 * manifest lacks. `keeps` says which fields each other manager keeps. No value changes.
 */
export function withClaims(
  live: KubeObject,
  apiVersion: string,
  claimed: readonly FieldPath[],
  keeps: (entry: JsonObject, path: FieldPath) => boolean,
): KubeObject {
  if (claimed.length === 0) return live;
  const entries = entriesOf(live);
  const ours = entries.find(isAppliedBySlipway) ?? {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    apiVersion,
    fieldsType: 'FieldsV1',
  };
  const others = entries.flatMap((entry) => {
    if (entry === ours) return [];
    const kept = pathsOf(entry).filter((path) => keeps(entry, path));
    return kept.length > 0 ? [{ ...entry, fieldsV1: setOf(kept) }] : [];
  });
  const managedFields = [{ ...ours, fieldsV1: setOf([...pathsOf(ours), ...claimed]) }, ...others];
  return { ...live, metadata: { ...live.metadata, managedFields } };
}
