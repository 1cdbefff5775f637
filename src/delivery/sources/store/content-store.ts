// Stores what sources need on the hub: each content once, under its SHA-256, in Secrets of `slipway-system`.
// Every Distribution that needs a content has a label on its Secrets, and the last one to let go deletes them.
import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { SYSTEM_NAMESPACE } from '../../../api/names.ts';
import { digest } from '../../../common/digest.ts';
import { Stalled } from '../../../common/failures.ts';
import { damaged } from '../../../common/stored-json.ts';
import { secrets } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ignoring, retryOnConflict } from '../../../kube/errors.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../../kube/objects.ts';
import { secretVersions, type ObjectReader } from '../../../runtime/readers.ts';
import type { Sender } from '../../sync/rights.ts';

const MIB = 1024 * 1024;

/** In compressed bytes. etcd's default quota is 2 GiB. docs/sources.md states these for users. */
const STORAGE_BUDGET = { hub: 512 * MIB, team: 128 * MIB };

/** A Secret holds 1 MiB, so a part fits even if it does not compress at all. */
const PART_BYTES = 1_000_000;
/** What a Secret takes in etcd besides its data. */
const OVERHEAD_BYTES = 2048;

const DATA_KEY = 'content.gz';
/** It is the type of these Secrets too. */
export const CONTENT_LABEL = 'slipway.dev/content';
/** The rest of the key is a hash of the holder's workflow id, and the value is the holder's namespace. */
const HOLDER_PREFIX = 'held-by.slipway.dev/';
const PARTS_ANNOTATION = 'slipway.dev/parts';
const BYTES_ANNOTATION = 'slipway.dev/bytes';

export const sha256Of = (content: Buffer): string => hash('sha256', content);

const keyOfPart = (sha256: string, part: number): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: `content-${sha256}-${part}`,
});

const sha256In = ({ metadata }: KubeObject): string => metadata.name.split('-')[1] ?? '';

const numberIn = ({ metadata }: KubeObject, annotation: string): number =>
  Number(metadata.annotations?.[annotation] ?? 0);

const holdersOf = ({ metadata }: KubeObject): [label: string, namespace: string][] =>
  Object.entries(metadata.labels ?? {}).filter(([key]) => key.startsWith(HOLDER_PREFIX));

export const storedAt = (sha256: string): { source: string; remedy: string } => ({
  source: `Secret ${keyText(keyOfPart(sha256, 0))}`,
  remedy: 'restore it from a backup or delete it, then run "slipway retry"',
});

/** Undefined if any of its Secrets is gone. */
export async function fetchContent(hub: ObjectReader, sha256: string): Promise<Buffer | undefined> {
  const first = await hub.get(secrets, keyOfPart(sha256, 0));
  if (!first) return undefined;
  const parts: Buffer[] = [];
  for (let part = 0; part < numberIn(first, PARTS_ANNOTATION); part++) {
    const secret = part === 0 ? first : await hub.get(secrets, keyOfPart(sha256, part));
    if (!secret) return undefined;
    const packed = Buffer.from(secret.data?.[DATA_KEY] ?? '', 'base64');
    // A part that does not unpack fails the comparison below.
    const unpacking = promisify(gunzip)(packed, { maxOutputLength: PART_BYTES });
    parts.push(await unpacking.catch(() => Buffer.alloc(0)));
  }
  const content = Buffer.concat(parts);
  if (sha256Of(content) === sha256) return content;
  throw damaged(storedAt(sha256), 'its content does not have the digest in its name');
}

/** Names the first of a content's Secrets that the hub lacks. */
export async function findMissingPart(
  hub: ObjectReader,
  sha256: string,
): Promise<string | undefined> {
  for (let [part, count] = [0, 1]; part < count; part++) {
    const secret = await hub.get(secretVersions, keyOfPart(sha256, part));
    if (!secret) return `Secret ${keyText(keyOfPart(sha256, part))}`;
    count = numberIn(secret, PARTS_ANNOTATION);
  }
  return undefined;
}

/** One Distribution's use of the store, for the length of one step. */
export class ContentStore {
  readonly #hub: KubeClient;
  readonly #sender: Sender;
  readonly #label: string;
  readonly #budget: typeof STORAGE_BUDGET;
  /** The metadata of all stored parts, listed when the first new one is to be written. */
  #stored?: KubeObject[];

  constructor(hub: KubeClient, ownerId: string, sender: Sender, budget = STORAGE_BUDGET) {
    this.#hub = hub;
    this.#sender = sender;
    this.#label = HOLDER_PREFIX + digest(ownerId);
    this.#budget = budget;
  }

  /** Stores the content unless it is there, and holds it. Returns its SHA-256. Throws Stalled if there is no room. */
  async hold(content: Buffer): Promise<string> {
    const sha256 = sha256Of(content);
    const count = Math.ceil(content.length / PART_BYTES);
    for (let part = 0; part < count; part++) {
      const key = keyOfPart(sha256, part);
      const bytes = content.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
      // Another holder may create or delete the same Secret at any moment.
      await retryOnConflict(async () => {
        const metadata = { labels: { [this.#label]: this.#sender.namespace } };
        const held = await this.#hub.patch(secretVersions, key, { metadata }).catch(ignoring(404));
        if (!held) await this.#create(key, bytes, count);
      });
    }
    return sha256;
  }

  /** Lets go of every content but these. */
  async holdOnly(kept: readonly string[]): Promise<void> {
    const selection = { namespace: SYSTEM_NAMESPACE, labelSelector: this.#label };
    for (const secret of await this.#hub.list(secretVersions, selection)) {
      if (!kept.includes(sha256In(secret))) await retryOnConflict(() => this.#release(secret));
    }
  }

  async #create(key: ObjectKey, bytes: Buffer, parts: number): Promise<void> {
    const packed = await promisify(gzip)(bytes);
    const size = packed.length + OVERHEAD_BYTES;
    const selection = { namespace: SYSTEM_NAMESPACE, labelSelector: CONTENT_LABEL };
    this.#stored ??= await this.#hub.list(secretVersions, selection);
    this.#checkRoom(this.#stored, size);
    const metadata = {
      ...key,
      labels: { [CONTENT_LABEL]: 'true', [this.#label]: this.#sender.namespace },
      annotations: { [PARTS_ANNOTATION]: String(parts), [BYTES_ANNOTATION]: String(size) },
    };
    const data = { [DATA_KEY]: packed.toString('base64') };
    await this.#hub.create(secrets, { metadata, type: CONTENT_LABEL, immutable: true, data });
    this.#stored.push({ metadata });
  }

  #checkRoom(stored: readonly KubeObject[], size: number): void {
    const { namespace, isAdministrative } = this.#sender;
    const check = (parts: readonly KubeObject[], budget: number, whose: string): void => {
      const used = parts.reduce((sum, part) => sum + numberIn(part, BYTES_ANNOTATION), 0);
      if (used + size <= budget) return;
      throw new Stalled(
        'StorageBudgetExceeded',
        `the stored sources of ${whose} would take more than their budget of ${budget / MIB} MiB; lower spec.rollout.revisionHistoryLimit of the large Distributions, or delete some, then run "slipway retry"`,
      );
    };
    check(stored, this.#budget.hub, 'the hub');
    if (isAdministrative) return;
    const ofTeam = stored.filter((part) => holdersOf(part).some(([, each]) => each === namespace));
    check(ofTeam, this.#budget.team, `namespace ${namespace}`);
  }

  /** Both writes are conditional, so that of two holders that let go at once, one sees that it is the last. */
  async #release({ metadata: { namespace, name } }: KubeObject): Promise<void> {
    const secret = await this.#hub.get(secretVersions, { namespace, name });
    if (!secret) return;
    const { resourceVersion } = secret.metadata;
    if (holdersOf(secret).every(([label]) => label === this.#label)) {
      return this.#hub.delete(secrets, secret.metadata, { resourceVersion });
    }
    const metadata = { resourceVersion, labels: { [this.#label]: null } };
    await this.#hub.patch(secretVersions, secret.metadata, { metadata }).catch(ignoring(404));
  }
}
