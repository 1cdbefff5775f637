import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { labels } from '../../src/api/names.ts';
import { messageOf } from '../../src/common/failures.ts';
import {
  withoutPayload,
  fingerprintOf,
  type Fingerprint,
} from '../../src/delivery/health/fingerprint.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { listWatch, type Informer } from '../../src/kube/list-watch.ts';
import { keyIn, keyText, type KubeObject, type Resource } from '../../src/kube/objects.ts';
import type { MemberClients } from '../../src/members/access/member-clients.ts';
import type { ProcessContext } from '../process-context.ts';

/** All that is kept of a delivered object. */
interface Sighted extends KubeObject {
  owner?: string;
  sight?: Fingerprint;
}

export interface CopyListener {
  /** `owner` is the value of the owner label. */
  onChange(owner: string): void;
  /** A mirror has been listed, for the first time or after an outage. */
  onCurrent(): void;
}

const typeOf = ({ apiVersion, kind }: { apiVersion: string; kind: string }): string =>
  `${apiVersion} ${kind}`;

/** What Slipway delivered to one member, with one watch for each kind. */
export class CopyInformers {
  readonly #mirrors = new Map<
    string,
    Informer<Sighted> & { resource: Resource; stop: AbortController }
  >();
  readonly #discovering = new Map<string, Promise<void>>();
  readonly #closed = new AbortController();
  readonly #cluster: Cluster;
  readonly #context: ProcessContext;
  readonly #listener: CopyListener;
  readonly #members: MemberClients;

  constructor(
    cluster: Cluster,
    members: MemberClients,
    context: ProcessContext,
    listener: CopyListener,
  ) {
    this.#cluster = cluster;
    this.#members = members;
    this.#context = context;
    this.#listener = listener;
  }

  /** Of those of `refs` that are there and are the owner's. Undefined while a watch is broken. */
  fingerprints(owner: string, refs: readonly ObjectRef[]): Fingerprint[] | undefined {
    const sights: Fingerprint[] = [];
    for (const ref of refs) {
      const mirror = this.#mirrors.get(typeOf(ref));
      if (mirror && !mirror.isCurrent()) return undefined;
      const seen = mirror?.objects.get(keyText(keyIn(mirror.resource, ref)));
      if (seen?.sight && seen.owner === owner) sights.push(seen.sight);
    }
    return sights;
  }

  /** Starts to watch the kinds of `refs`, as far as the member serves them. */
  async watchKindsOf(refs: readonly ObjectRef[]): Promise<void> {
    for (const [type, ref] of new Map(refs.map((each) => [typeOf(each), each]))) {
      if (this.#mirrors.has(type)) continue;
      const discovery =
        this.#discovering.get(type) ??
        this.#discover(ref).finally(() => this.#discovering.delete(type));
      this.#discovering.set(type, discovery);
      await discovery;
    }
  }

  keepOnly(refs: readonly ObjectRef[]): void {
    const needed = new Set(refs.map(typeOf));
    for (const [type, { stop }] of this.#mirrors) {
      if (needed.has(type)) continue;
      stop.abort();
      this.#mirrors.delete(type);
    }
  }

  close(): void {
    this.#closed.abort();
  }

  async #discover(ref: ObjectRef): Promise<void> {
    const member = await this.#members.connect(this.#cluster);
    const served = await member.until(this.#closed.signal).discover(ref);
    if (served) this.#watch(member, withoutPayload(served));
  }

  #watch(member: KubeClient, resource: Resource<Sighted>): void {
    const { log, signal } = this.#context;
    const stop = new AbortController();
    const mirror = listWatch(member, resource, {
      signal: AbortSignal.any([signal, this.#closed.signal, stop.signal]),
      labelSelector: labels.owner,
      trim(object) {
        const { name, namespace, uid, resourceVersion } = object.metadata;
        return {
          metadata: { name, namespace, uid, resourceVersion },
          owner: object.metadata.labels?.[labels.owner],
          sight: fingerprintOf(resource, object),
        };
      },
      onChange: (before, after) => {
        for (const owner of new Set([before?.owner, after?.owner])) {
          if (owner) this.#listener.onChange(owner);
        }
      },
      onListed: () => this.#listener.onCurrent(),
      onError: (error) =>
        log.warn(
          { cluster: this.#cluster.metadata.name, kind: resource.kind, error: messageOf(error) },
          'watch on a member interrupted',
        ),
    });
    this.#mirrors.set(typeOf(resource), { ...mirror, resource, stop });
  }
}
