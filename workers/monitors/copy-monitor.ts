import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { clusters, isUsable, type Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { observedDigest, watchLevelIn } from '../../src/delivery/health/fingerprint.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { credentialsVersionOf, MemberClients } from '../../src/members/access/member-clients.ts';
import { isPaused, subjectOf } from '../../src/runtime/lifecycle.ts';
import { DELIVERY_KINDS, workflowIdOf, type Subject } from '../../temporal/contract.ts';
import { wake } from '../../temporal/signals.ts';
import type { ProcessContext } from '../process-context.ts';
import { CopyInformers } from './copy-informers.ts';

/** Long enough for a member's watch and the hub's to agree on a write of Slipway's own. */
const SETTLE_MS = 50;
const RETRY_MS = 1000;
/** A controller that fights over a field wakes its owner this often, once the burst is spent. */
const WAKE_EVERY_MS = 5000;
const BURST = 30;

interface Owner {
  subject: Subject;
  /** The value of its owner label. */
  label: string;
  refs: readonly ObjectRef[];
  /** By cluster: what its workflow last saw there. */
  recorded: Map<string, string>;
  /** The clusters for its next signal. */
  due: string[];
  isQueued?: boolean;
  /** By cluster: the difference that was last signalled. */
  signalled: Map<string, string>;
  /** By cluster: when the signals so far will have been paid for. */
  indebtedUntil: Map<string, number>;
}

/** Watches what was delivered, and wakes its workflow when a copy is not as status says it was last seen. */
export class CopyMonitor {
  readonly #owners = new Map<string, Owner>();
  readonly #mirrors = new Map<string, { version: string; mirrors: CopyInformers }>();
  readonly #members: MemberClients;
  readonly #temporal: Client;
  readonly #context: ProcessContext;

  constructor(temporal: Client, context: ProcessContext) {
    this.#temporal = temporal;
    this.#context = context;
    this.#members = new MemberClients(context.hub);
  }

  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    const object = after ?? before;
    if (object && resource === clusters) this.#onCluster(object.metadata.name, after);
    const lifecycle = DELIVERY_KINDS.map((kind) => lifecycles[kind]).find(
      ({ kind }) => kind === resource,
    );
    if (!object || !lifecycle) return;
    const subject = subjectOf(lifecycle, object);
    const label = digest(workflowIdOf(subject));
    const current = after as Deliverable | undefined;
    const owner = this.#owners.get(label) ?? {
      subject,
      label,
      due: [],
      signalled: new Map(),
      indebtedUntil: new Map(),
    };
    this.#owners.set(
      label,
      Object.assign(owner, {
        refs: current?.status?.inventory?.objects ?? [],
        recorded: recordedIn(current),
      }),
    );
    if (!current) this.#owners.delete(label);
    this.#enqueue(label);
  }

  /** Stops the watches that nothing needs, and repeats any signal that had no effect. */
  resync(): void {
    const owners = [...this.#owners.values()];
    const needed = owners.flatMap(({ refs }) => refs);
    for (const { mirrors } of this.#mirrors.values()) mirrors.keepOnly(needed);
    for (const { signalled } of owners) signalled.clear();
    this.#enqueueAll();
  }

  #onCluster(name: string, cluster: Cluster | undefined): void {
    const version = cluster && isUsable(cluster) ? credentialsVersionOf(cluster) : undefined;
    const known = this.#mirrors.get(name);
    if (known?.version === version) return;
    known?.mirrors.close();
    this.#mirrors.delete(name);
    this.#members.forget(name);
    if (!cluster || !version) return;
    const mirrors = new CopyInformers(cluster, this.#members, this.#context, {
      onChange: (label) => {
        this.#owners.get(label)?.signalled.delete(name);
        this.#enqueue(label);
      },
      onCurrent: () => this.#enqueueAll(),
    });
    this.#mirrors.set(name, { version, mirrors });
    this.#enqueueAll();
  }

  #enqueueAll(): void {
    for (const label of this.#owners.keys()) this.#enqueue(label);
  }

  #enqueue(label: string): void {
    const owner = this.#owners.get(label);
    if (!owner?.recorded.size || owner.isQueued || this.#context.signal.aborted) return;
    owner.isQueued = true;
    setTimeout(() => {
      owner.isQueued = false;
      for (const cluster of owner.recorded.keys()) {
        if (this.#newsOf(owner, cluster)) this.#orAgain(owner, this.#confirm(owner, cluster));
      }
    }, SETTLE_MS).unref();
  }

  /** How the cluster differs from the record, unless that has been signalled. */
  #newsOf({ label, refs, recorded, signalled }: Owner, cluster: string): string | undefined {
    const record = recorded.get(cluster);
    const sights = this.#mirrors.get(cluster)?.mirrors.fingerprints(label, refs);
    const seen = record && sights && observedDigest(watchLevelIn(record), sights);
    const difference = seen && seen !== record ? `${record} ${seen}` : undefined;
    if (!difference) signalled.delete(cluster);
    return difference === signalled.get(cluster) ? undefined : difference;
  }

  async #confirm(owner: Owner, cluster: string): Promise<void> {
    // An object also looks missing when its kind is not watched yet.
    await this.#mirrors.get(cluster)?.mirrors.watchKindsOf(owner.refs);
    const news = this.#newsOf(owner, cluster);
    if (!news) return;
    const debt = Math.max((owner.indebtedUntil.get(cluster) ?? 0) - Date.now(), 0);
    if (debt > BURST * WAKE_EVERY_MS) return this.#enqueueLater(owner);
    owner.indebtedUntil.set(cluster, Date.now() + debt + WAKE_EVERY_MS);
    owner.signalled.set(cluster, news);
    if (owner.due.push(cluster) > 1) return;
    await nextTurn();
    await wake(this.#temporal, owner.subject, owner.due.splice(0));
  }

  #orAgain(owner: Owner, work: Promise<void>): void {
    work.catch((error: unknown) => {
      this.#context.log.warn(
        { workflowId: workflowIdOf(owner.subject), error: messageOf(error) },
        'could not compare a copy; will try again',
      );
      owner.signalled.clear();
      this.#enqueueLater(owner);
    });
  }

  #enqueueLater({ label }: Owner): void {
    setTimeout(() => this.#enqueue(label), RETRY_MS).unref();
  }
}

/** Nothing while its workflow is about to look anyway, or must not. */
function recordedIn(object: Deliverable | undefined): Map<string, string> {
  if (!object?.status || isPaused(object)) return new Map();
  const { metadata, status } = object;
  if (status.observedGeneration !== metadata.generation || metadata.deletionTimestamp) {
    return new Map();
  }
  return new Map(
    status.copies?.flatMap(({ clusters: names, observed: record }) =>
      record ? names.map((name) => [name, record]) : [],
    ),
  );
}
