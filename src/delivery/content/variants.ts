import type { Override } from '../../api/delivery.ts';
import { required, Stalled } from '../../common/failures.ts';
import { checkSize, measure, plus, type JsonSize } from '../../common/json-size.ts';
import { asRecord } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';
import { Allowance, OVERRIDES_REMEDY } from './allowance.ts';
import { ConfigurationRecords } from './configuration.ts';
import { fillObjects, variablesAmong } from './fill-objects.ts';
import {
  CONTENT_LIMIT,
  STEPS_PER_PATCH,
  STEPS_PER_TARGET,
  stepsForObject,
  stepsForPatch,
} from './limits.ts';
import { applyOverride, isTargetOf } from './overrides.ts';
import { variablesOf } from './variables.ts';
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

const stepsOfObject = memoize<Manifest, number>(stepsForObject);

const growthFrom = (patches: readonly Patch[]): JsonSize =>
  patches.map(({ size }) => size).reduce(plus, NOTHING);

export interface VariantOptions {
  replicas?: number;
  /** With this, each workload records the configuration that it uses. */
  salt?: string;
  /** The cluster whose variables are filled in. */
  variablesFrom?: Selectable;
}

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
  readonly #limit: JsonSize;
  readonly #allowance: Allowance;
  #size?: JsonSize;

  constructor(
    base: Manifest[][],
    overrides: readonly Override[],
    limit = CONTENT_LIMIT,
    allowance = new Allowance(),
  ) {
    this.#limit = limit;
    this.#allowance = allowance;
    this.#base = base;
    this.#overrides = overrides;
  }

  /** The objects after the overrides with these indices. A variant that was refused is refused again at no cost. */
  get(indices: readonly number[], { replicas, salt, variablesFrom }: VariantOptions): Manifest[][] {
    const key = `${replicas} ${indices.join()}`;
    const isBase = indices.length === 0 && replicas === undefined;
    const patched = remember(this.#variants, key, () =>
      isBase ? this.#base : this.#render(indices, replicas),
    );
    const lookUp = variablesFrom && variablesOf(variablesFrom);
    const values = lookUp && variablesAmong(patched)?.map(lookUp);
    return remember(this.#variants, JSON.stringify([key, salt, values]), () => {
      const objects = lookUp && values ? fillObjects(patched, lookUp, this.#allowance) : patched;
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
      this.#checkClusterSize(size);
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
    this.#checkClusterSize(growths.reduce(plus, this.#baseSize()));
    const steps = recipes
      .filter(({ object, key }) => !this.#resultsOf(object).has(key))
      .reduce((total, recipe) => total + stepsOf(recipe), 0);
    this.#allowance.check(steps);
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
        const size = this.#sizeOf(entry);
        this.#spend(stepsForPatch(size) * (patches.length - done));
        growth = plus(growth, size);
        this.#checkClusterSize(growth);
      });
    }
    return { object, growth };
  }

  #spend(steps: number): void {
    this.#allowance.spend(steps);
  }

  #sizeOf(value: unknown): JsonSize {
    return measure(value, this.#limit, 'the content of the spec');
  }

  #checkClusterSize(size: JsonSize): void {
    checkSize(
      size,
      this.#limit,
      'with spec.overrides, the content for one cluster',
      OVERRIDES_REMEDY,
    );
  }

  #patchAt(index: number): Patch {
    const override = required(this.#overrides[index], `spec.overrides[${index}]`);
    const patch = this.#patches.get(index) ?? {
      override,
      index,
      size: this.#sizeOf(override.patch ?? override.jsonPatch),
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
    this.#size ??= this.#base
      .flat()
      .map((object) => this.#sizeOf(object))
      .reduce(plus, NOTHING);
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
