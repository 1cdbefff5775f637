// What Slipway remembers of one cluster's add-ons that have a source. It holds the keys that charts have
// generated, so it is a Secret, and it is written before the objects that have them.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { clusterSecretName, markOf, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Source } from '../../api/source.ts';
import { digest } from '../../common/digest.ts';
import { isRecord } from '../../common/json.ts';
import { parseStoredJson } from '../../common/stored-json.ts';
import { addressOf } from '../../delivery/sources/address.ts';
import { generatedFields } from '../../delivery/sources/helm/generated.ts';
import { ContentStore } from '../../delivery/sources/store/content-store.ts';
import { ADMINISTRATOR } from '../../delivery/sync/rights.ts';
import { secrets, type Secret } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyText, type Manifest, type ObjectKey } from '../../kube/objects.ts';

const DATA_KEY = 'records.json.gz';
const MAX_UNPACKED_BYTES = 32 * 1024 * 1024;

const release = z.object({
  /** A digest of the files, the values and the Kubernetes version. The hooks run once for each. */
  id: z.string(),
  isUpgrade: z.boolean(),
  /** Which hooks have succeeded. */
  hooksDone: z.enum(['none', 'pre', 'all']),
  /** The objects by which Slipway tells that a Distribution has taken the chart over. */
  objects: z.array(
    z.object({ apiVersion: z.string(), kind: z.string(), namespace: z.string(), name: z.string() }),
  ),
  /** Only the objects that have generated fields. */
  kept: z
    .object({ objects: z.array(z.custom<Manifest>(isRecord)), generated: generatedFields })
    .optional(),
});

const record = z.object({
  name: z.string(),
  /** A digest of the address that was fetched. */
  address: z.string(),
  /** A digest of the retry requests at the time of the fetch. */
  retry: z.string(),
  version: z.string(),
  /** The SHA-256 of the stored files. */
  archive: z.string(),
  /** The `version` that was last installed in full. */
  installedVersion: z.string().optional(),
  release: release.optional(),
});

export type AddonRecord = z.output<typeof record>;
export type ReleaseRecord = z.output<typeof release>;

export const addressDigestOf = (source: Source): string => digest(addressOf(source));

const keyOf = ({ spec }: ProvisionedCluster): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: clusterSecretName(spec, 'addons'),
});

/** One step's copy of the records. Each write fails with a conflict if another step has written since. */
export class AddonRecords {
  readonly #hub: KubeClient;
  readonly #cluster: ProvisionedCluster;
  #secret: Secret | undefined;
  #records: AddonRecord[] = [];
  readonly store: ContentStore;

  private constructor(hub: KubeClient, cluster: ProvisionedCluster) {
    this.#hub = hub;
    this.#cluster = cluster;
    this.store = new ContentStore(hub, `addons/${cluster.spec.id}`, ADMINISTRATOR);
  }

  static async fetch(hub: KubeClient, cluster: ProvisionedCluster): Promise<AddonRecords> {
    const records = new AddonRecords(hub, cluster);
    records.#secret = await hub.get(secrets, keyOf(cluster));
    if (records.#secret) records.#records = await unpack(records.#secret);
    return records;
  }

  /** Also lets go of the cluster's stored files. */
  static async erase(hub: KubeClient, cluster: ProvisionedCluster): Promise<void> {
    await new AddonRecords(hub, cluster).store.holdOnly([]);
    await hub.delete(secrets, keyOf(cluster));
  }

  get(name: string): AddonRecord | undefined {
    return this.#records.find((each) => each.name === name);
  }

  async save(changed: AddonRecord): Promise<void> {
    if (digest(this.get(changed.name) ?? {}) === digest(changed)) return;
    await this.#write([...this.#records.filter(({ name }) => name !== changed.name), changed]);
  }

  /** Forgets the other add-ons, and lets go of the files that no record names. */
  async keepOnly(names: readonly string[]): Promise<void> {
    if (!this.#secret) return;
    const kept = this.#records.filter(({ name }) => names.includes(name));
    if (kept.length < this.#records.length) await this.#write(kept);
    await this.store.holdOnly(kept.map(({ archive }) => archive));
  }

  async #write(records: AddonRecord[]): Promise<void> {
    const packed = await promisify(gzip)(JSON.stringify(records));
    const data = { [DATA_KEY]: packed.toString('base64') };
    const metadata = { ...keyOf(this.#cluster), labels: markOf(this.#cluster.spec) };
    const resourceVersion = this.#secret?.metadata.resourceVersion;
    this.#secret = await (this.#secret
      ? this.#hub.patch(secrets, metadata, { metadata: { resourceVersion }, data })
      : this.#hub.create(secrets, { metadata, data }));
    this.#records = records;
  }
}

async function unpack({ metadata, data }: Secret): Promise<AddonRecord[]> {
  const packed = Buffer.from(data?.[DATA_KEY] ?? '', 'base64');
  // What does not unpack is reported below, as not being JSON.
  const text = await promisify(gunzip)(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).then(
    String,
    () => '',
  );
  return parseStoredJson(text, z.array(record), {
    source: `Secret ${keyText(metadata)}`,
    remedy: 'restore it from a backup or delete it, then run "slipway retry"',
  });
}
