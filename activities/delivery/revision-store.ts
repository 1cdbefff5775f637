// Every revision is kept in a Secret, since any of them may hold one.
import { gunzipSync, gzipSync } from 'node:zlib';
import { annotations, labels, SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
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
import { metadataOf, type ObjectKey } from '../../src/kube/objects.ts';
import { workflowIdOf, type Subject } from '../../temporal/contract.ts';

const KEY = 'content.json.gz';
const MAX_SECRET_BYTES = 1024 * 1024;

export class RevisionStore {
  readonly #hub: KubeClient;
  readonly #owner: string;

  constructor(hub: KubeClient, owner: Subject) {
    this.#hub = hub;
    this.#owner = workflowIdOf(owner);
  }

  /** The digests of the revisions that it holds. */
  async list(): Promise<string[]> {
    const labelSelector = `${labels.revisionOf}=${digest(this.#owner)}`;
    const found = await this.#hub.list(metadataOf(secrets), {
      namespace: SYSTEM_NAMESPACE,
      labelSelector,
    });
    return found.map(({ metadata: { name } }) => name.slice(name.lastIndexOf('-') + 1));
  }

  async save(content: Content): Promise<void> {
    const packed = gzipSync(JSON.stringify(content));
    if (packed.length > MAX_SECRET_BYTES) {
      throw new Stalled(
        'RevisionTooLarge',
        'the spec is over 1 MiB even when compressed, so it cannot be kept for a rollback; split it, or remove spec.rollout',
      );
    }
    const metadata = {
      ...this.#keyOf(digest(content)),
      labels: { [labels.revisionOf]: digest(this.#owner) },
      annotations: { [annotations.owner]: this.#owner },
    };
    await this.#hub
      .create(secrets, {
        metadata,
        type: 'slipway.dev/revision',
        immutable: true,
        data: { [KEY]: packed.toString('base64') },
      })
      .catch(ignoring(409));
  }

  async discard(digests: readonly string[]): Promise<void> {
    for (const each of digests) await this.#hub.delete(secrets, this.#keyOf(each));
  }

  /** The revisions that any cluster may be due, by number. One whose Secret is gone is left out. */
  async renderings(object: Deliverable): Promise<Map<number, Rendering>> {
    const current = contentOf(object);
    const renderings = new Map<number, Rendering>();
    for (const entry of revisionsInUse(object)) {
      const content = entry.digest === digest(current) ? current : await this.#load(entry.digest);
      if (content) renderings.set(entry.revision, new Rendering(content, object.metadata));
    }
    return renderings;
  }

  async #load(contentDigest: string): Promise<Content | undefined> {
    const packed = (await this.#hub.get(secrets, this.#keyOf(contentDigest)))?.data?.[KEY];
    return packed
      ? (JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString()) as Content)
      : undefined;
  }

  #keyOf(contentDigest: string): ObjectKey {
    return revisionKeyOf(this.#owner, contentDigest);
  }
}
