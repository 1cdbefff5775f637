import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { annotations, labels } from '../../src/api/names.ts';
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

/** The part of a delivered object that is kept in memory. */
interface Fingerprinted extends KubeObject {
  owner?: string;
  /** The digest of the manifest that Slipway last applied. */
  stamp?: string;
  fingerprint?: Fingerprint;
}

/** How one object has changed, as one owner sees it. A fingerprint is absent if the object was not, or is no longer, that owner's. */
export interface CopyChange {
  /** The value of the owner label. */
  owner: string;
  before?: Fingerprint;
  after?: Fingerprint;
  isOwnWrite: boolean;
}

export interface CopyListener {
  onChange(change: CopyChange): void;
  /** An informer has listed its kind, for the first time or after an outage. */
  onCurrent(): void;
}

export const typeOf = ({ apiVersion, kind }: { apiVersion: string; kind: string }): string =>
  `${apiVersion} ${kind}`;

/** Watches the objects that Slipway delivered to one member, with one informer for each kind. */
export class CopyInformers {
  readonly #informers = new Map<
    string,
    Informer<Fingerprinted> & { resource: Resource; stop: AbortController }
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

  /** The fingerprints of those of `refs` that exist and have this owner label. Undefined while a watch is broken. */
  fingerprints(owner: string, refs: readonly ObjectRef[]): Fingerprint[] | undefined {
    const fingerprints: Fingerprint[] = [];
    for (const ref of refs) {
      const informer = this.#informers.get(typeOf(ref));
      if (informer && !informer.isCurrent()) return undefined;
      const cached = informer?.objects.get(keyText(keyIn(informer.resource, ref)));
      if (cached?.fingerprint && cached.owner === owner) fingerprints.push(cached.fingerprint);
    }
    return fingerprints;
  }

  /** Starts to watch the kinds of `refs`, if the member serves them. */
  async watchKindsOf(refs: readonly ObjectRef[]): Promise<void> {
    for (const ref of refs) {
      const type = typeOf(ref);
      if (this.#informers.has(type)) continue;
      const discovery =
        this.#discovering.get(type) ??
        this.#discover(ref).finally(() => this.#discovering.delete(type));
      this.#discovering.set(type, discovery);
      await discovery;
    }
  }

  /** Stops watching the kinds that are not `needed`, which holds their `typeOf`. */
  keepOnly(needed: ReadonlySet<string>): void {
    for (const [type, { stop }] of this.#informers) {
      if (needed.has(type)) continue;
      stop.abort();
      this.#informers.delete(type);
    }
  }

  close(): void {
    this.#closed.abort();
  }

  async #discover(ref: ObjectRef): Promise<void> {
    // Connecting now would bring back a client that has been closed.
    this.#closed.signal.throwIfAborted();
    const member = await this.#members.connect(this.#cluster);
    const served = await member.until(this.#closed.signal).discover(ref);
    if (served) this.#watch(member, withoutPayload(served));
  }

  #watch(member: KubeClient, resource: Resource<Fingerprinted>): void {
    const { log, signal } = this.#context;
    const stop = new AbortController();
    const informer: Informer<Fingerprinted> = listWatch(member, resource, {
      signal: AbortSignal.any([signal, this.#closed.signal, stop.signal]),
      labelSelector: labels.owner,
      trim(object) {
        const { name, namespace, uid, resourceVersion } = object.metadata;
        return {
          metadata: { name, namespace, uid, resourceVersion },
          owner: object.metadata.labels?.[labels.owner],
          stamp: object.metadata.annotations?.[annotations.digest],
          fingerprint: fingerprintOf(resource, object),
        };
      },
      onChange: (before, after) => {
        // A list is followed by a comparison of everything, and says nothing about who is writing now.
        if (!informer.isCurrent()) return;
        for (const change of changesOf(before, after)) this.#listener.onChange(change);
      },
      onListed: () => this.#listener.onCurrent(),
      onError: (error) =>
        log.warn(
          { cluster: this.#cluster.metadata.name, kind: resource.kind, error: messageOf(error) },
          'watch on a member interrupted',
        ),
    });
    this.#informers.set(typeOf(resource), { ...informer, resource, stop });
  }
}

function changesOf(before?: Fingerprinted, after?: Fingerprinted): CopyChange[] {
  const isOwnWrite = after !== undefined && after.stamp !== before?.stamp;
  return [...new Set([before?.owner, after?.owner])].flatMap((owner) => {
    const seenBy = (object?: Fingerprinted): Fingerprint | undefined =>
      object?.owner === owner ? object?.fingerprint : undefined;
    return owner ? { owner, before: seenBy(before), after: seenBy(after), isOwnWrite } : [];
  });
}
