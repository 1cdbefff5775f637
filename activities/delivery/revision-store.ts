import { annotations, labels, SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { digest } from '../../src/common/digest.ts';
import {
  contentOf,
  Rendering,
  type Content,
  type Deliverable,
} from '../../src/delivery/content/content.ts';
import type { AnyRendering } from '../../src/delivery/intent/intent.ts';
import { contentsIn } from '../../src/delivery/rollouts/protection.ts';
import {
  CONTENT_KEY,
  fetchStoredContent,
  packRevision,
  revisionKeyOf,
  revisionsInUse,
} from '../../src/delivery/rollouts/revision-secrets.ts';
import { fetchPinnedRendering } from '../../src/delivery/sources/pins/fetch-rendering.ts';
import { secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { metadataOf } from '../../src/kube/objects.ts';
import { workflowIdOf, type DeliveryKind, type Subject } from '../../temporal/contract.ts';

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
    const packed = packRevision(content);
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
        data: { [CONTENT_KEY]: packed },
      })
      .catch(ignoring(409));
  }

  load(contentDigest: string): Promise<Content | undefined> {
    return fetchStoredContent(this.#hub, this.#ownerId, contentDigest);
  }

  async discard(digests: readonly string[]): Promise<void> {
    for (const each of digests) await this.#hub.delete(secrets, revisionKeyOf(this.#ownerId, each));
  }

  /** Discards those of `stored` to which the object's status does not refer. */
  discardUnused(stored: readonly string[], { status }: Deliverable): Promise<void> {
    const revisions = status?.rollout?.history.map((entry) => entry.digest) ?? [];
    const used = new Set([...revisions, ...contentsIn(status?.protection)]);
    return this.discard(stored.filter((each) => !used.has(each)));
  }

  /** The revisions in use, by number. A revision whose Secret is gone is left out. */
  async loadRenderings(object: Deliverable): Promise<Map<number, AnyRendering>> {
    const renderings = new Map<number, AnyRendering>();
    for (const entry of revisionsInUse(object)) {
      const rendering = await this.loadRendering(object, entry.digest);
      if (rendering) renderings.set(entry.revision, rendering);
    }
    return renderings;
  }

  /**
   * The spec saves reading the Secret. But a digest is short enough for its author to find two contents
   * that share one, so where approvals count, the stored content wins: it is what the approver saw.
   */
  async loadRendering(
    object: Deliverable,
    contentDigest: string,
  ): Promise<AnyRendering | undefined> {
    const current = contentOf(object);
    const inSpec = contentDigest === digest(current) ? current : undefined;
    const needsApprovals = Boolean(object.status?.gates ?? object.status?.protection);
    const content =
      inSpec && !needsApprovals ? inSpec : ((await this.load(contentDigest)) ?? inSpec);
    if (content && 'pin' in content) return fetchPinnedRendering(this.#hub, object, content.pin);
    return content && new Rendering(content, object.metadata);
  }
}
