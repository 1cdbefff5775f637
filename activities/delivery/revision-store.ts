import { z } from 'zod';
import type { Override } from '../../src/api/delivery.ts';
import { annotations, labels, SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import { isRecord, type JsonObject } from '../../src/common/json.ts';
import {
  contentOf,
  Rendering,
  type Content,
  type Deliverable,
} from '../../src/delivery/content/content.ts';
import { revisionKeyOf, revisionsInUse } from '../../src/delivery/rollouts/revision-secrets.ts';
import { secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { keyText, metadataOf } from '../../src/kube/objects.ts';
import { packJson, unpackJson } from '../../src/kube/packed-json.ts';
import { workflowIdOf, type DeliveryKind, type Subject } from '../../temporal/contract.ts';

const DATA_KEY = 'content.json.gz';
const MAX_SECRET_BYTES = 1024 * 1024;

// The content's digest identifies the revision, so parsing must not add, drop or change any field.
// These schemas check only the shape. The hub checked the rest when the content was in the spec.
const manifest = z.custom<JsonObject>(isRecord);
const overrides = z.array(z.custom<Override>(isRecord)).optional();
const traits = z.array(z.looseObject({ kind: z.string() })).optional();
const storedContent: z.ZodType<Content> = z.union([
  z.looseObject({ resource: manifest, overrides }),
  z.looseObject({ template: manifest, traits, overrides }),
]);

/** The revisions of one Distribution or Application. Each is kept in a Secret, because its content may include Secrets. */
export class RevisionStore {
  readonly #hub: KubeClient;
  readonly #ownerId: string;

  constructor(hub: KubeClient, owner: Subject<DeliveryKind>) {
    this.#hub = hub;
    this.#ownerId = workflowIdOf(owner);
  }

  /** The digests of the stored revisions. */
  async list(): Promise<string[]> {
    const found = await this.#hub.list(metadataOf(secrets), {
      namespace: SYSTEM_NAMESPACE,
      labelSelector: `${labels.revisionOf}=${digest(this.#ownerId)}`,
    });
    return found.map(({ metadata: { name } }) => name.slice(name.lastIndexOf('-') + 1));
  }

  async save(content: Content): Promise<void> {
    const packed = packJson(content);
    if (Buffer.byteLength(packed, 'base64') > MAX_SECRET_BYTES) {
      throw new Stalled(
        'RevisionTooLarge',
        'the spec is over 1 MiB even when compressed, so it cannot be kept for a rollback; split it, or remove spec.rollout',
      );
    }
    const metadata = {
      ...revisionKeyOf(this.#ownerId, digest(content)),
      labels: { [labels.revisionOf]: digest(this.#ownerId) },
      annotations: { [annotations.owner]: this.#ownerId },
    };
    await this.#hub
      .create(secrets, {
        metadata,
        type: 'slipway.dev/revision',
        immutable: true,
        data: { [DATA_KEY]: packed },
      })
      .catch(ignoring(409));
  }

  async load(contentDigest: string): Promise<Content | undefined> {
    const key = revisionKeyOf(this.#ownerId, contentDigest);
    const packed = (await this.#hub.get(secrets, key))?.data?.[DATA_KEY];
    if (!packed) return undefined;
    return unpackJson(packed, storedContent, {
      source: `Secret ${keyText(key)}`,
      remedy: 'restore it from a backup or delete it, then run "slipway retry"',
    });
  }

  async discard(digests: readonly string[]): Promise<void> {
    for (const each of digests) await this.#hub.delete(secrets, revisionKeyOf(this.#ownerId, each));
  }

  /** The revisions in use, by number. A revision whose Secret is gone is left out. */
  async loadRenderings(object: Deliverable): Promise<Map<number, Rendering>> {
    const current = contentOf(object);
    const renderings = new Map<number, Rendering>();
    for (const entry of revisionsInUse(object)) {
      const content = entry.digest === digest(current) ? current : await this.load(entry.digest);
      if (content) renderings.set(entry.revision, new Rendering(content, object.metadata));
    }
    return renderings;
  }
}
