// The two kinds of patch in an override. Neither changes its input, and each copies only the maps and lists on its way.
import { applyPatch, Pointer, type Operation } from 'rfc6902';
import { asRecord, isRecord, type JsonObject } from '../../common/json.ts';

/** One volume can be mounted twice, so mounts are told apart by their path. */
const MERGE_KEYS = ['mountPath', 'name'];

/**
 * A JSON merge patch, except that containers, variables and the like are merged by name. If a list has one
 * name several times, the patch's entry goes into each, and the result can outgrow both inputs together.
 * `onRepeat` is therefore told of each such use after the first.
 */
export function mergePatch(
  base: unknown,
  patch: unknown,
  onRepeat: (entry: unknown) => void,
): unknown {
  if (Array.isArray(base) && Array.isArray(patch) && patch.length > 0) {
    return mergeLists(base.map(asRecord), patch.map(asRecord), onRepeat) ?? patch;
  }
  if (!isRecord(patch)) return patch;
  const merged = { ...asRecord(base) };
  for (const [key, value] of Object.entries(patch)) {
    const old = Object.hasOwn(merged, key) ? merged[key] : undefined;
    if (value === null) Reflect.deleteProperty(merged, key);
    else setField(merged, key, mergePatch(old, value, onRepeat));
  }
  return merged;
}

/** An assignment to `__proto__` would change the prototype, and set no field. */
function setField(record: JsonObject, key: string, value: unknown): void {
  const ordinary = { enumerable: true, configurable: true, writable: true };
  if (key === '__proto__') Object.defineProperty(record, key, { ...ordinary, value });
  else record[key] = value;
}

/** Undefined if the entries have no key in common. */
function mergeLists(
  base: JsonObject[],
  patch: JsonObject[],
  onRepeat: (entry: unknown) => void,
): unknown[] | undefined {
  const key = MERGE_KEYS.find((field) =>
    [base, patch].every((list) => list.every((entry) => typeof entry[field] === 'string')),
  );
  if (!key) return undefined;
  // Reversed, so that the first of several entries with one name counts.
  const changes = new Map(patch.toReversed().map((entry) => [entry[key], entry]));
  const matched = new Set<unknown>();
  const merged = base.map((entry) => {
    const change = changes.get(entry[key]);
    if (!change) return entry;
    if (matched.has(entry[key])) onRepeat(change);
    matched.add(entry[key]);
    return mergePatch(entry, change, onRepeat);
  });
  return [...merged, ...patch.filter((entry) => !matched.has(entry[key]))];
}

export const lacksValue = (operation: Operation): boolean =>
  operation.op !== 'remove' && !('value' in operation && operation.value !== undefined);

/** Applies a JSON patch, and stops at the first operation that fails. */
export function applyOperations(
  document: unknown,
  operations: readonly Operation[],
): { patched: unknown; failed?: Operation } {
  const draft = new Draft(document);
  const failed = operations.find((operation) => lacksValue(operation) || !draft.apply(operation));
  return { patched: draft.root, failed };
}

/** The library takes any text for an index, so `length` would let a patch make a list of any size. */
const isPlaceInList = (step: string, { op }: Operation): boolean =>
  step === '-' ? op === 'add' : /^\d+$/.test(step);

/** The library patches in place, so each map or list on an operation's path is replaced by a copy first. */
class Draft {
  root: unknown;
  readonly #copies = new Set<unknown>();

  constructor(document: unknown) {
    this.root = document;
  }

  /** Returns whether the operation's path exists. */
  apply(operation: Operation): boolean {
    const steps = Pointer.fromJSON(operation.path).tokens.slice(1);
    const last = steps.pop() ?? '';
    let parent = this.#copyOf(this.root);
    this.root = parent;
    for (const step of steps) {
      if (!parent || !Object.hasOwn(parent, step) || step === '__proto__') return false;
      const child = this.#copyOf(Reflect.get(parent, step));
      if (child) Reflect.set(parent, step, child);
      parent = child;
    }
    if (!parent || last === '__proto__') return false;
    if (Array.isArray(parent) && !isPlaceInList(last, operation)) return false;
    // The library gets only the last step, so that it cannot reach anything that has not been copied.
    const path = new Pointer(['', last]).toString();
    return !applyPatch(parent, [{ ...operation, path }])[0];
  }

  /** Undefined for what is neither a map nor a list. */
  #copyOf(value: unknown): object | undefined {
    if (typeof value !== 'object' || value === null) return undefined;
    if (this.#copies.has(value)) return value;
    const copy = Array.isArray(value) ? value.slice() : { ...value };
    this.#copies.add(copy);
    return copy;
  }
}
