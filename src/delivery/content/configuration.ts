// Gives each workload a record of the ConfigMaps and Secrets that it uses, among those delivered with it.
import { digest } from '../../common/digest.ts';
import { asRecord, asText, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import { toBase64 } from '../../kube/builtin.ts';
import type { Manifest } from '../../kube/objects.ts';
import { CONFIGURATION_RECORD, restartsOnChange } from './restarts.ts';
import { podTemplateOf } from './workload.ts';

/** What a pod reads of one ConfigMap or Secret. Without `keys`, it reads all of it. */
interface Use {
  source: string;
  keys?: string[];
}

/** A place in a pod's spec that names a ConfigMap or a Secret. */
interface Reference {
  kind: 'ConfigMap' | 'Secret';
  name: unknown;
  keys: unknown[];
}

/** What one digest costs, in the steps of `MAX_PATCH_STEPS`. */
const STEPS_PER_ENTRY = 20;
const DIGEST_LENGTH = 10;

/**
 * The records for one salt. Whoever may read a workload could otherwise test guesses of a Secret against
 * its record. The names are salted too, so that records with different salts have nothing in common.
 */
export class ConfigurationRecords {
  readonly #salt: string;
  readonly #spend: (steps: number) => void;

  constructor(salt: string, spend: (steps: number) => void) {
    this.#salt = salt;
    this.#spend = spend;
  }

  /** One cluster's objects, with the records added. Clusters whose workload has the same record share that object. */
  addTo(objects: Manifest[][]): Manifest[][] {
    const sources = new Map(
      objects
        .flat()
        .filter(isConfiguration)
        .map((each) => [sourceOf(each), each]),
    );
    if (sources.size === 0) return objects;
    return objects.map((alternatives) =>
      alternatives.some(restartsOnChange)
        ? alternatives.map((workload) => this.#withRecord(workload, sources))
        : alternatives,
    );
  }

  #withRecord(workload: Manifest, sources: ReadonlyMap<string, Manifest>): Manifest {
    const uses = usesOf(workload);
    this.#spend(uses.length);
    const record = uses
      .flatMap((use) => {
        const source = sources.get(use.source);
        return source ? [this.#entryOf(use)(source)] : [];
      })
      .join();
    if (!record) return workload;
    const { metadata } = workload;
    const known = this.#recordedVersionsOf(workload);
    const recorded = known.get(record) ?? {
      ...workload,
      metadata: {
        ...metadata,
        annotations: { ...metadata.annotations, [CONFIGURATION_RECORD]: record },
      },
    };
    known.set(record, recorded);
    return recorded;
  }

  readonly #recordedVersionsOf = memoize<Manifest, Map<string, Manifest>>(() => new Map());

  readonly #entryOf = memoize((use: Use) =>
    memoize((source: Manifest): string => {
      this.#spend(STEPS_PER_ENTRY + (use.keys?.length ?? 0));
      const content = use.keys?.map((key) => valuesOf(source).get(key)) ?? wholeDigestOf(source);
      return `${this.#salted(use)}=${this.#salted([use, content])}`;
    }),
  );

  #salted(value: unknown): string {
    return digest([this.#salt, value]).slice(0, DIGEST_LENGTH);
  }
}

const isConfiguration = ({ apiVersion, kind }: Manifest): boolean =>
  apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');

const sourceOf = memoize(
  ({ kind, metadata }: Manifest): string => `${kind}/${metadata.namespace}/${metadata.name}`,
);

/** The digest of each value. A Secret's value is the same whether `data` or `stringData` gives it. */
const valuesOf = memoize(({ data, binaryData, stringData }: Manifest): Map<string, string> => {
  const encoded = Object.entries(asRecord(stringData)).map(
    ([key, text]) => [key, toBase64(asText(text ?? ''))] as const,
  );
  const all = [...Object.entries({ ...asRecord(data), ...asRecord(binaryData) }), ...encoded];
  return new Map(all.map(([key, value]) => [key, digest(value ?? '')]));
});

const wholeDigestOf = memoize((source: Manifest): string =>
  digest(Object.fromEntries(valuesOf(source))),
);

const usesOf = memoize((workload: Manifest): Use[] => {
  const references = referencesIn(asRecord(podTemplateOf(workload).spec));
  const bySource = Map.groupBy(
    references.filter(({ name }) => typeof name === 'string'),
    ({ kind, name }) => `${kind}/${workload.metadata.namespace}/${asText(name)}`,
  );
  return [...bySource].map(([source, all]) =>
    all.some(({ keys }) => keys.length === 0)
      ? { source }
      : { source, keys: [...new Set(all.flatMap(({ keys }) => keys.map(asText)))].sort() },
  );
});

function referencesIn({ volumes, initContainers, containers }: JsonObject): Reference[] {
  const allContainers = [...recordsIn(initContainers), ...recordsIn(containers)];
  const mounted = recordsIn(volumes).flatMap((volume) => [
    volume,
    ...recordsIn(valueAt(volume, 'projected', 'sources')),
  ]);
  const imported = allContainers.flatMap(({ envFrom }) => recordsIn(envFrom));
  const variables = allContainers.flatMap(({ env }) =>
    recordsIn(env).map(({ valueFrom }) => asRecord(valueFrom)),
  );
  return [...mounted, ...imported, ...variables].flatMap((holder) => [
    referenceTo('ConfigMap', holder.configMap ?? holder.configMapRef ?? holder.configMapKeyRef),
    referenceTo('Secret', holder.secret ?? holder.secretRef ?? holder.secretKeyRef),
  ]);
}

function referenceTo(kind: Reference['kind'], given: unknown): Reference {
  const { name, secretName, key, items } = asRecord(given);
  const keys = key === undefined ? recordsIn(items).map((item) => item.key) : [key];
  return { kind, name: name ?? secretName, keys };
}
