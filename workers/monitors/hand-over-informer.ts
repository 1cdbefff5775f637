import type { Cluster } from '../../src/api/cluster.ts';
import { tenancyLabels } from '../../src/api/tenancy.ts';
import { messageOf } from '../../src/common/failures.ts';
import { namespaces } from '../../src/kube/builtin.ts';
import { listWatch, type Informer } from '../../src/kube/list-watch.ts';
import { metadataOf, type KubeObject } from '../../src/kube/objects.ts';
import type { MemberClients } from '../../src/members/access/member-clients.ts';
import { isHandedOver } from '../../src/members/tenancy/namespaces.ts';
import type { ProcessContext } from '../process-context.ts';

interface Watch {
  stop: AbortController;
  /** Absent until there is a connection. */
  informer?: Informer<KubeObject>;
}

/** Watches the namespaces that teams have in one member, but only from the first question until `stop`. */
export class HandOverInformer {
  readonly #cluster: Cluster;
  readonly #members: MemberClients;
  readonly #context: ProcessContext;
  readonly #onChange: (namespace: string) => void;
  #running?: Watch;

  constructor(
    cluster: Cluster,
    members: MemberClients,
    context: ProcessContext,
    onChange: (namespace: string) => void,
  ) {
    this.#cluster = cluster;
    this.#members = members;
    this.#context = context;
    this.#onChange = onChange;
  }

  /** The namespace's resourceVersion, if it is known to be handed over. `onChange` says when to ask again. */
  versionOf(name: string | undefined): string | undefined {
    if (!this.#running) void this.#start();
    const namespace = name === undefined ? undefined : this.#running?.informer?.objects.get(name);
    return namespace && isHandedOver(namespace) ? namespace.metadata.resourceVersion : undefined;
  }

  stop(): void {
    this.#running?.stop.abort();
    this.#running = undefined;
  }

  async #start(): Promise<void> {
    const { log, signal } = this.#context;
    const onError = (error: unknown): void =>
      log.warn(
        { cluster: this.#cluster.metadata.name, kind: namespaces.kind, error: messageOf(error) },
        'watch on a member interrupted',
      );
    const running: Watch = { stop: new AbortController() };
    this.#running = running;
    try {
      running.informer = listWatch(
        await this.#members.connect(this.#cluster),
        metadataOf(namespaces),
        {
          signal: AbortSignal.any([signal, running.stop.signal]),
          labelSelector: tenancyLabels.tenant,
          onChange: (_before, after) => after && this.#onChange(after.metadata.name),
          onError,
        },
      );
    } catch (error) {
      onError(error);
      // The next resync asks again.
      if (this.#running === running) this.#running = undefined;
    }
  }
}
