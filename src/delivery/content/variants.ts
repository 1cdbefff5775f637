import type { Override } from '../../api/delivery.ts';
import { required, Stalled } from '../../common/failures.ts';
import { checkSize, measure, overLimit, plus, type JsonSize } from '../../common/json-size.ts';
import { asRecord } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import { ConfigurationRecords } from './configuration.ts';
import {
  CONTENT_LIMIT,
  MAX_PATCH_STEPS,
  STEPS_PER_PATCH,
  STEPS_PER_TARGET,
  stepsForObject,
  stepsForPatch,
} from './limits.ts';
import { applyOverride, isTargetOf } from './overrides.ts';
import { isScalable } from './workload.ts';

/** An override, with what is known about it before any cluster is. */
interface Patch {
  override: Override;
  /** Its place in the spec. */
  index: number;
  size: JsonSize;
  targets: Manifest[];
}

/** How one object is changed for one cluster. Clusters whose recipes have the same key share the result. */
interface Recipe {
  key: string;
  object: Manifest;
  replicas?: number;
  patches: Patch[];
}

interface Result {
  object: Manifest;
  /** By how much the object may have grown. */
  growth: JsonSize;
}

const NOTHING: JsonSize = { values: 0, characters: 0 };
const REMEDY =
  'give each override a target, merge overrides, or split the objects over several Distributions';

const sizeOf = (value: unknown): JsonSize =>
  measure(value, CONTENT_LIMIT, 'the content of the spec');
const stepsOfObject = memoize<Manifest, number>(stepsForObject);
const growthFrom = (patches: readonly Patch[]): JsonSize =>
  patches.map(({ size }) => size).reduce(plus, NOTHING);

/**
 * The distinct sets of objects that the clusters get. Objects, overrides and clusters multiply, so a small
 * spec can ask for hours of work. The work for a variant is therefore worked out from sizes before any of
 * it is done, and all variants draw on one allowance.
 */
export class Variants {
  readonly #base: Manifest[][];
  readonly #overrides: readonly Override[];
  readonly #variants = new Map<string, Manifest[][] | Stalled>();
  readonly #results = new Map<Manifest, Map<string, Result | Stalled>>();
  readonly #patches = new Map<number, Patch>();
  readonly #records = new Map<string, ConfigurationRecords>();
  #size?: JsonSize;
  #steps = 0;

  constructor(base: Manifest[][], overrides: readonly Override[]) {
    this.#base = base;
    this.#overrides = overrides;
  }

  /** The objects after the overrides with these indices. A variant that was refused is refused again at no cost. */
  get(indices: readonly number[], replicas?: number, salt?: string): Manifest[][] {
    return remember(this.#variants, `${salt} ${replicas} ${indices.join()}`, () => {
      const isBase = indices.length === 0 && replicas === undefined;
      const objects = isBase ? this.#base : this.#render(indices, replicas);
      return salt === undefined ? objects : this.#recordsFor(salt).addTo(objects);
    });
  }

  /** Throws what `get` would throw for a limit, and patches nothing. */
  check(indices: readonly number[]): void {
    if (indices.length > 0) this.#checkPlan(this.#recipesFor(indices));
  }

  #render(indices: readonly number[], replicas: number | undefined): Manifest[][] {
    // Planning counts too, or a thousand clusters could each be refused at length.
    this.#spend(this.#base.length);
    for (const index of indices) {
      this.#spend(this.#patchAt(index).targets.length * STEPS_PER_TARGET);
    }
    const recipes = this.#recipesFor(indices, replicas);
    this.#checkPlan(recipes);

    let size = this.#baseSize();
    const patched = new Map<Manifest, Manifest>();
    for (const recipe of recipes) {
      const { object, growth } = remember(this.#resultsOf(recipe.object), recipe.key, () =>
        this.#follow(recipe),
      );
      size = plus(size, growth);
      checkClusterSize(size);
      patched.set(recipe.object, object);
    }
    return this.#base.map((objects) => objects.map((object) => patched.get(object) ?? object));
  }

  /** Only for the objects that change. */
  #recipesFor(indices: readonly number[], replicas?: number): Recipe[] {
    const scaled = replicas === undefined ? [] : (this.#base[0] ?? []).filter(isScalable);
    const byObject = new Map<Manifest, Patch[]>(scaled.map((workload) => [workload, []]));
    for (const patch of indices.map((index) => this.#patchAt(index))) {
      for (const object of patch.targets) {
        const patches = byObject.get(object) ?? [];
        patches.push(patch);
        byObject.set(object, patches);
      }
    }
    return [...byObject].map(([object, patches]) => {
      const count = scaled.includes(object) ? replicas : undefined;
      const key = `${count} ${patches.map(({ index }) => index).join()}`;
      return { key, object, replicas: count, patches };
    });
  }

  #checkPlan(recipes: readonly Recipe[]): void {
    const growths = recipes.map(({ patches }) => growthFrom(patches));
    checkClusterSize(growths.reduce(plus, this.#baseSize()));
    const steps = recipes
      .filter(({ object, key }) => !this.#resultsOf(object).has(key))
      .reduce((total, recipe) => total + stepsOf(recipe), this.#steps);
    if (steps > MAX_PATCH_STEPS) throw tooMuchWork();
  }

  #follow(recipe: Recipe): Result {
    const { replicas, patches } = recipe;
    this.#spend(stepsOf(recipe));
    let growth = growthFrom(patches);
    let { object } = recipe;
    if (replicas !== undefined) {
      object = { ...object, spec: { ...asRecord(object.spec), replicas } };
    }
    for (const [done, { override, index }] of patches.entries()) {
      object = applyOverride(object, override, index, (entry) => {
        // The plan could not know of this growth, which each of the remaining patches has to go through.
        const size = sizeOf(entry);
        this.#spend(stepsForPatch(size) * (patches.length - done));
        growth = plus(growth, size);
        checkClusterSize(growth);
      });
    }
    return { object, growth };
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_PATCH_STEPS) throw tooMuchWork();
  }

  #patchAt(index: number): Patch {
    const override = required(this.#overrides[index], `spec.overrides[${index}]`);
    const patch = this.#patches.get(index) ?? {
      override,
      index,
      size: sizeOf(override.patch ?? override.jsonPatch),
      targets: this.#base.flat().filter((object) => isTargetOf(override, object)),
    };
    this.#patches.set(index, patch);
    return patch;
  }

  #resultsOf(object: Manifest): Map<string, Result | Stalled> {
    const results = this.#results.get(object) ?? new Map<string, Result | Stalled>();
    this.#results.set(object, results);
    return results;
  }

  #recordsFor(salt: string): ConfigurationRecords {
    const records =
      this.#records.get(salt) ?? new ConfigurationRecords(salt, (steps) => this.#spend(steps));
    this.#records.set(salt, records);
    return records;
  }

  #baseSize(): JsonSize {
    this.#size ??= this.#base.flat().map(sizeOf).reduce(plus, NOTHING);
    return this.#size;
  }
}

/** Setting the replicas counts as a patch, since whatever reads the result must go through all of it again. */
function stepsOf({ object, replicas, patches }: Recipe): number {
  let each = STEPS_PER_PATCH + stepsOfObject(object);
  let steps = replicas === undefined ? 0 : each;
  for (const { size } of patches) {
    each += stepsForPatch(size);
    steps += each;
  }
  return steps;
}

const checkClusterSize = (size: JsonSize): void =>
  checkSize(size, CONTENT_LIMIT, 'with spec.overrides, the content for one cluster', REMEDY);

const tooMuchWork = (): Stalled =>
  overLimit(
    'applying spec.overrides for all clusters takes more than',
    MAX_PATCH_STEPS,
    'steps',
    REMEDY,
  );

/** Computes once for each key, and remembers a refusal as well as a result. */
function remember<T>(known: Map<string, T | Stalled>, key: string, compute: () => T): T {
  let outcome = known.get(key);
  if (outcome === undefined) {
    try {
      outcome = compute();
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      outcome = error;
    }
    known.set(key, outcome);
  }
  if (outcome instanceof Stalled) throw outcome;
  return outcome;
}
