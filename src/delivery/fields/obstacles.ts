// The fields that can make a valid manifest unacceptable: those that the live object has and the manifest
// lacks. A server filled them in as defaults, or someone added them.
import { isRecord } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { ignoredPathsOf } from '../content/ignore-rules.ts';
import { isSecret } from '../content/render.ts';
import { holdsData } from '../sync/pruning.ts';
import {
  fieldsOf,
  isItemStep,
  itemStepper,
  keysIn,
  overlaps,
  partsOf,
  setAt,
  withClaims,
  type FieldPath,
  type FieldSet,
} from './field-set.ts';

const NEVER_CLEARED = [['metadata'], ['status'], ['apiVersion'], ['kind']];

/** A server may name the other party to a conflict, such as the first of two ports, or a field in it. */
export const MAX_LEVELS_UP = 2;

const startsWith = (path: FieldPath, start: FieldPath): boolean =>
  start.every((step, index) => path[index] === step);

/** Finds the fields of one object that may be cleared. */
export class Obstacles {
  readonly #merged: KubeObject;
  readonly #known: FieldSet;
  readonly #ofSubresources: FieldSet;
  readonly #spared: readonly string[][];
  readonly #extras: FieldPath[];
  readonly #named: FieldPath[];

  /**
   * `merged` is what applying `manifest` would make of the live object. `fields` are those that the
   * member named when it refused that, such as `spec.ports[1].name`.
   */
  constructor(merged: KubeObject, manifest: Manifest, fields: readonly string[]) {
    this.#merged = merged;
    this.#known = fieldsOf(merged);
    this.#ofSubresources = fieldsOf(merged, ({ subresource }) => Boolean(subresource));
    this.#spared = [...NEVER_CLEARED, ...ignoredPathsOf(manifest)];
    const mayClear = !holdsData(manifest) && !isSecret(manifest);
    this.#extras = mayClear ? this.#extrasIn(merged, manifest, []) : [];
    this.#named = fields.map((field) => this.#pathTo(field)).filter((path) => path.length > 0);
  }

  /** Those at or around the named fields. */
  near(levelsUp: number): FieldPath[] {
    const scopes = this.#named.map((path) => path.slice(0, Math.max(1, path.length - levelsUp)));
    return this.#extras.filter(
      (path) =>
        scopes.some((scope) => startsWith(path, scope) || startsWith(scope, path)) &&
        !setAt(this.#ofSubresources, path) &&
        !this.#spared.some((pattern) => overlaps(path, pattern)),
    );
  }

  /** Whether someone wrote this field. Otherwise the server filled it in. */
  isWritten(path: FieldPath): boolean {
    return setAt(this.#known, path) !== undefined;
  }

  /** Whether this is one of the named fields, or holds one. */
  isNamed(path: FieldPath): boolean {
    return this.#named.some((named) => startsWith(named, path));
  }

  /** The smaller fields that could be cleared in place of this one. */
  inside(path: FieldPath): FieldPath[] {
    const keys = keysIn(path.at(-1) ?? '') ?? {};
    const steps = partsOf(this.#valueAt(path), setAt(this.#known, path))?.keys() ?? [];
    return [...steps]
      .filter((step) => isItemStep(step) || !Object.hasOwn(keys, step.slice(2)))
      .map((step) => [...path, step]);
  }

  #valueAt(path: FieldPath): unknown {
    return path.reduce<unknown>(
      (value, step, depth) => partsOf(value, setAt(this.#known, path.slice(0, depth)))?.get(step),
      this.#merged,
    );
  }

  #extrasIn(merged: unknown, wanted: unknown, path: FieldPath): FieldPath[] {
    const known = setAt(this.#known, path);
    const given = partsOf(wanted, known);
    return [...(partsOf(merged, known) ?? [])].flatMap(([step, value]) =>
      given?.has(step)
        ? this.#extrasIn(value, given.get(step), [...path, step])
        : [[...path, step]],
    );
  }

  /** It ends early where the server's name for a field is not the one in the object. */
  #pathTo(field: string): FieldPath {
    const path: string[] = [];
    let value: unknown = this.#merged;
    for (const [, key, name = key ?? ''] of field.matchAll(/\[([^\]]*)\]|([^.[]+)/g)) {
      if (Array.isArray(value)) {
        const stepTo = itemStepper(setAt(this.#known, path));
        value = value[Number(name)];
        if (!stepTo || value === undefined) break;
        path.push(stepTo(value));
      } else {
        if (!isRecord(value)) break;
        path.push(`f:${name}`);
        value = value[name];
      }
    }
    return path;
  }
}

/** The object with these fields as Slipway's alone, so that the next apply removes them. */
export const withObstaclesClaimed = (
  live: KubeObject,
  { apiVersion }: Manifest,
  paths: readonly FieldPath[],
): KubeObject =>
  withClaims(live, apiVersion, paths, (_, path) => !paths.some((it) => startsWith(path, it)));
