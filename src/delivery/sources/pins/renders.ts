// What one pin has been rendered to. Clusters mostly differ in a few objects, so each distinct object is
// stored once, and an output is a list of positions.
import { z } from 'zod';
import { digest } from '../../../common/digest.ts';
import { required, type Problem } from '../../../common/failures.ts';
import { overLimit } from '../../../common/json-size.ts';
import { toJson } from '../../../common/json-text.ts';
import { isRecord } from '../../../common/json.ts';
import type { Manifest } from '../../../kube/objects.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { generatedFields, type GeneratedFields } from '../helm/generated.ts';
import { fetchStoredJson } from '../store/stored-json.ts';

/** For all clusters together, as JSON. docs/sources.md states it for users. */
const MAX_MIB = 48;
const BYTES_PER_POSITION = 6;

/** The result of one render: a chart's objects in the order of Helm's output, with its hooks among them. */
export interface Output {
  objects: readonly Manifest[];
  /** Set if the chart generates something at random, in which case the output is for one cluster alone. */
  generated?: GeneratedFields;
}

/** A chart's render for one cluster. */
export interface ClusterRender {
  /** Tells the cluster from an earlier one of the same name. */
  clusterId?: string;
  /** The `key` of its values. */
  values: string;
  /** A digest of all that the chart was rendered with. */
  inputs: string;
  isUpgrade: boolean;
  /** Whether the spec had `adoptExisting`, which makes the takeover of Helm's release an upgrade. */
  adopts?: boolean;
  /** Exactly one of these two is set. */
  output?: Output;
  failure?: Problem & {
    /** The value of the annotation `slipway.dev/retry` at the time. */ retry?: string;
  };
}

export interface Renders {
  /** For plain YAML and kustomizations, which are the same on every cluster. */
  common?: Output;
  /** For a chart, by the name of the cluster. */
  clusters: ReadonlyMap<string, ClusterRender>;
}

export const NO_RENDERS: Renders = { clusters: new Map() };

const stored = z.object({
  /** Gives the digest the pin's salt. */
  pin: z.string(),
  objects: z.array(z.custom<Manifest>(isRecord)),
  outputs: z.array(z.object({ objects: z.array(z.int()), generated: generatedFields.optional() })),
  common: z.int().optional(),
  clusters: z.array(
    z.object({
      name: z.string(),
      clusterId: z.string().optional(),
      values: z.string(),
      inputs: z.string(),
      isUpgrade: z.boolean(),
      adopts: z.boolean().optional(),
      output: z.int().optional(),
      failure: z
        .object({ reason: z.string(), message: z.string(), retry: z.string().optional() })
        .optional(),
    }),
  ),
});

const renders = stored.transform(({ objects, outputs, common, clusters }): Renders => {
  const unpacked = outputs.map(({ objects: positions, generated }) => ({
    objects: positions.map((position) => required(objects[position], 'a stored object')),
    generated,
  }));
  const outputAt = (position?: number): Output | undefined =>
    position === undefined ? undefined : unpacked[position];
  return {
    common: outputAt(common),
    clusters: new Map(
      clusters.map(({ name, output, ...render }) => [
        name,
        { ...render, output: outputAt(output) },
      ]),
    ),
  };
});

/** Undefined if they are gone from the hub. */
export const fetchRenders = (hub: ObjectReader, sha256: string): Promise<Renders | undefined> =>
  fetchStoredJson(hub, sha256, renders);

export function packRenders(pin: string, { common, clusters }: Renders): Buffer {
  const [objects, outputs] = [new Map<Manifest, number>(), new Map<Output, number>()];
  const positionOf = (output?: Output): number | undefined => output && positionIn(outputs, output);
  const byName = [...clusters].sort(([a], [b]) => (a < b ? -1 : 1));
  const packed: z.input<typeof stored> = {
    pin,
    common: positionOf(common),
    clusters: byName.map(([name, render]) => ({
      ...render,
      name,
      output: positionOf(render.output),
    })),
    outputs: [...outputs.keys()].map((output) => ({
      objects: output.objects.map((object) => positionIn(objects, object)),
      generated: output.generated,
    })),
    objects: [...objects.keys()],
  };
  return Buffer.from(toJson(packed));
}

function positionIn<T>(positions: Map<T, number>, item: T): number {
  const position = positions.get(item) ?? positions.size;
  positions.set(item, position);
  return position;
}

/** Makes the equal objects of different outputs one and the same, and keeps all of them within a limit. */
export class ObjectPool {
  readonly #byDigest = new Map<string, Manifest>();
  readonly #pooled = new Set<Manifest>();
  #bytes = 0;

  constructor({ clusters }: Renders) {
    for (const output of new Set([...clusters.values()].map((render) => render.output))) {
      if (output) this.add(output.objects);
    }
  }

  add(objects: readonly Manifest[]): Manifest[] {
    const pooled = objects.map((object) => this.#poolOne(object));
    this.#bytes += pooled.length * BYTES_PER_POSITION;
    if (this.#bytes <= MAX_MIB * 1024 * 1024) return pooled;
    throw overLimit(
      'the distinct objects that the chart renders for all clusters are over',
      MAX_MIB,
      'MiB',
      'let fewer objects differ by cluster, or split the targets over several Distributions',
    );
  }

  #poolOne(object: Manifest): Manifest {
    if (this.#pooled.has(object)) return object;
    const text = toJson(object);
    const key = digest(text);
    const known = this.#byDigest.get(key);
    if (known) return known;
    this.#byDigest.set(key, object);
    this.#pooled.add(object);
    this.#bytes += text.length;
    return object;
  }
}
