import type { Duplex } from 'node:stream';
import { ApiError, hasCode, ignoring, statusSchema } from './errors.ts';
import type { Impersonation } from './impersonation.ts';
import type { KubeObject, Manifest, ObjectKey, Resource } from './objects.ts';
import { fetchPages, type Page } from './pages.ts';
import { groupPath, pathOf, toPath } from './paths.ts';
import { forwardedPort, PORT_FORWARD_PROTOCOL } from './port-forward.ts';
import { REQUEST_DEADLINE_MS, Transport, type Endpoint, type Request } from './transport.ts';

export interface Selection {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

interface Discovered {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

interface GroupList {
  groups: { name: string; versions: { groupVersion: string }[] }[];
}

/** No object has this resourceVersion, so an apply that carries it can create but never overwrite. */
export const ONLY_IF_ABSENT = '1';

export const FIELD_MANAGER = 'slipway';
/** Without this, an unknown field is dropped silently. Patches do not use it, since their error would quote the whole object. */
const STRICT = { fieldValidation: 'Strict' };
/** Short, because a watch that does not end on time is the only sign of a dead connection. */
const WATCH_SECONDS = 60;

/**
 * A Kubernetes client that passes JSON through untouched. The generated client renames and drops
 * fields of built-in kinds, and opens a connection for every request.
 */
export class KubeClient {
  readonly #transport: Transport;
  readonly #discovered: Map<string, Discovered>;
  readonly #options: Pick<Request, 'signal' | 'isUrgent'>;

  private constructor(
    transport: Transport,
    discovered: Map<string, Discovered>,
    options: Pick<Request, 'signal' | 'isUrgent'> = {},
  ) {
    this.#transport = transport;
    this.#discovered = discovered;
    this.#options = options;
  }

  static to(endpoint: Endpoint): KubeClient {
    return new KubeClient(new Transport(endpoint), new Map());
  }

  get endpoint(): Endpoint {
    return this.#transport.endpoint;
  }

  /** The same connections, for requests that must end with `signal`. */
  until(signal: AbortSignal): KubeClient {
    return new KubeClient(this.#transport, this.#discovered, { ...this.#options, signal });
  }

  /** The same connections, for the few requests that show that a process lives. They overtake all others. */
  urgently(): KubeClient {
    return new KubeClient(this.#transport, this.#discovered, { ...this.#options, isUrgent: true });
  }

  /** The same connections, for requests that are made with the rights of `identity`. */
  as(identity: Impersonation): KubeClient {
    return new KubeClient(this.#transport.as(identity), this.#discovered, this.#options);
  }

  close(): void {
    this.#transport.close();
  }

  /** Undefined if there is no such object, or if its kind is a custom one that is not installed. */
  get<T extends KubeObject>(resource: Resource<T>, key: ObjectKey): Promise<T | undefined> {
    return this.getIfServed(resource, key).catch(ignoringUninstalled(resource));
  }

  /** Undefined only if the API server says that there is no such object. Any other 404 is thrown. */
  getIfServed<T extends KubeObject>(resource: Resource<T>, key: ObjectKey): Promise<T | undefined> {
    const accept = acceptOf(resource, 'PartialObjectMetadata');
    return this.send<T>({ method: 'GET', path: pathOf(resource, key), accept }).catch(
      (error: unknown) => {
        if (hasCode(error, 404) && error.isObjectMissing) return undefined;
        // The version may have been retired since it was discovered.
        if (hasCode(error, 404)) this.#discovered.delete(resource.apiVersion);
        throw error;
      },
    );
  }

  async list<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.pages(resource, selection)) {
      for (const item of items) all.push(item);
    }
    return all;
  }

  /** Goes through a list that may be too long to hold. A page is fetched only when the one before has been taken. */
  pages<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, pageSize, ...selectors }: Selection & { pageSize?: number } = {},
  ): AsyncGenerator<Page<T>> {
    return fetchPages(
      this.endpoint.server,
      (position) =>
        this.send({
          method: 'GET',
          path: pathOf(resource, { namespace }),
          query: { labelSelector: resource.labelSelector, ...selectors, ...position },
          accept: acceptOf(resource, 'PartialObjectMetadataList'),
          acceptsGzip: true,
        }),
      pageSize,
    );
  }

  /** One watch request. `listWatch` is the loop around it. */
  async *watch<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, ...query }: Selection & { resourceVersion: string },
  ): AsyncGenerator<WatchEvent<T>> {
    // Watches that began together must not all be renewed together.
    const seconds = Math.round(WATCH_SECONDS * (0.75 + Math.random() / 2));
    const lines = this.#transport.lines({
      method: 'GET',
      path: pathOf(resource, { namespace }),
      query: {
        labelSelector: resource.labelSelector,
        ...query,
        watch: 'true',
        allowWatchBookmarks: 'true',
        timeoutSeconds: String(seconds),
      },
      accept: acceptOf(resource, 'PartialObjectMetadata'),
      deadlineMs: seconds * 1000 + REQUEST_DEADLINE_MS,
      ...this.#options,
    }) as AsyncIterable<WatchEvent<T> | { type: 'ERROR'; object: unknown }>;
    for await (const event of lines) {
      if (event.type === 'ERROR') {
        const status = statusSchema.parse(event.object);
        throw new ApiError(status.code ?? 500, status);
      }
      yield event;
    }
  }

  create<T extends KubeObject>(
    resource: Resource<T>,
    object: NoInfer<T>,
    { dryRun = false } = {},
  ): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata.namespace });
    const query = { ...STRICT, dryRun: dryRun ? 'All' : undefined };
    return this.send({ method: 'POST', path, query, body: typed(resource, object) });
  }

  /** Server-side apply: Slipway's fields win, and those it no longer sets are removed. */
  apply<T extends KubeObject>(
    resource: Resource<T>,
    object: NoInfer<T>,
    { dryRun = false } = {},
  ): Promise<T> {
    return this.send({
      method: 'PATCH',
      path: pathOf(resource, object.metadata),
      query: {
        fieldManager: FIELD_MANAGER,
        force: 'true',
        ...STRICT,
        dryRun: dryRun ? 'All' : undefined,
      },
      contentType: 'application/apply-patch+yaml',
      accept: acceptOf(resource, 'PartialObjectMetadata'),
      body: typed(resource, object),
    });
  }

  /** Applies an object of whatever kind it names. */
  async applyManifest(manifest: Manifest): Promise<KubeObject> {
    const resource = await this.discover(manifest);
    if (!resource) {
      throw new ApiError(404, { message: `${manifest.apiVersion} ${manifest.kind} is not served` });
    }
    const namespace = resource.namespaced ? (manifest.metadata.namespace ?? 'default') : undefined;
    return this.apply(resource, { ...manifest, metadata: { ...manifest.metadata, namespace } });
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to make it conditional. */
  patch<T extends KubeObject>(
    resource: Resource<T>,
    key: ObjectKey,
    patch: object,
    subresource?: 'status',
    { dryRun = false } = {},
  ): Promise<T> {
    const path = pathOf(resource, key, subresource);
    return this.send({
      method: 'PATCH',
      path,
      query: { dryRun: dryRun ? 'All' : undefined },
      contentType: 'application/merge-patch+json',
      body: patch,
    });
  }

  /** A JSON patch, which fails with 422 if one of its `test` operations does. */
  patchIf<T extends KubeObject>(
    resource: Resource<T>,
    key: ObjectKey,
    operations: object[],
  ): Promise<T> {
    return this.send({
      method: 'PATCH',
      path: pathOf(resource, key),
      contentType: 'application/json-patch+json',
      body: operations,
    });
  }

  /** Fails with a conflict unless `object` carries the current resourceVersion. */
  replace<T extends KubeObject>(
    resource: Resource<T>,
    object: NoInfer<T>,
    subresource?: 'status' | 'approval',
  ): Promise<T> {
    const path = pathOf(resource, object.metadata, subresource);
    // The server keeps the stored managedFields when none are sent, and need not decode them.
    const metadata = { ...object.metadata, managedFields: undefined };
    return this.send({ method: 'PUT', path, body: typed(resource, { ...object, metadata }) });
  }

  /** Succeeds when the object is already gone. Given a `uid`, it does not delete another object of the same name. */
  async delete(
    resource: Resource,
    key: ObjectKey & { uid?: string },
    options: { gracePeriodSeconds?: number; resourceVersion?: string } = {},
  ): Promise<void> {
    const { gracePeriodSeconds, resourceVersion } = options;
    const preconditions = { uid: key.uid, resourceVersion };
    const body = { propagationPolicy: 'Background', gracePeriodSeconds, preconditions };
    await this.send({ method: 'DELETE', path: pathOf(resource, key), body }).catch(
      (error: unknown) => {
        if (!(hasCode(error, 404) && error.isObjectMissing)) ignoringUninstalled(resource)(error);
      },
    );
  }

  /**
   * Finds the resource for a kind, or undefined if this server does not serve it. A kind that was found is
   * remembered, unless `afresh` is set. With `mustAnswer` it also asks afresh, and an API version that is not found is an error.
   */
  async discover(
    { apiVersion, kind }: { apiVersion: string; kind: string },
    { afresh = false, mustAnswer = false } = {},
  ): Promise<Resource | undefined> {
    const find = (group: Discovered | undefined): Resource | undefined => {
      const found = group?.resources.find(
        (entry) =>
          entry.kind === kind && !entry.name.includes('/') && entry.verbs.includes('patch'),
      );
      return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
    };
    if (afresh || mustAnswer) this.#discovered.delete(apiVersion);
    const known = find(this.#discovered.get(apiVersion));
    if (known) return known;
    const group = await this.send<Discovered>({ method: 'GET', path: groupPath(apiVersion) }).catch(
      mustAnswer ? ignoring() : ignoring(404),
    );
    if (group) this.#discovered.set(apiVersion, group);
    return find(group);
  }

  /** The API versions in which this server serves a group, such as `apps/v1`. Without a group, of all. */
  async versionsOf(group?: string): Promise<string[]> {
    if (group === '') return ['v1'];
    const { groups } = await this.send<GroupList>({ method: 'GET', path: '/apis' });
    const versions = groups
      .filter(({ name }) => name === (group ?? name))
      .flatMap((each) => each.versions.map(({ groupVersion }) => groupVersion));
    return group === undefined ? ['v1', ...versions] : versions;
  }

  /** The kinds that can be listed and deleted, of one group or of all, once for each of their versions. */
  async deletableResources(group?: string): Promise<Resource[]> {
    const byVersion = (await this.versionsOf(group)).map(async (apiVersion) => {
      const path = groupPath(apiVersion);
      return (await this.send<Discovered>({ method: 'GET', path })).resources
        .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
        .map(({ kind, name, namespaced }) => ({ apiVersion, kind, plural: name, namespaced }));
    });
    return (await Promise.all(byVersion)).flat();
  }

  async version(): Promise<string> {
    return (await this.send<{ gitVersion: string }>({ method: 'GET', path: '/version' }))
      .gitVersion;
  }

  text(path: string): Promise<string> {
    return this.#transport.text({ method: 'GET', path, accept: '*/*', ...this.#options });
  }

  /** A connection to a port of a pod, through the API server and the kubelet. */
  async forward({ namespace, name }: Required<ObjectKey>, port: number): Promise<Duplex> {
    const path = toPath(['api', 'v1', 'namespaces', namespace, 'pods', name, 'portforward']);
    const socket = await this.#transport.webSocket(`${path}?ports=${port}`, PORT_FORWARD_PROTOCOL);
    return forwardedPort(socket, `port ${port} of pod ${namespace}/${name}`);
  }

  /** Fails with 429 if a disruption budget forbids it. */
  async evict(
    { namespace, name, uid }: Required<ObjectKey> & { uid?: string },
    gracePeriodSeconds?: number,
  ): Promise<void> {
    await this.send({
      method: 'POST',
      path: toPath(['api', 'v1', 'namespaces', namespace, 'pods', name, 'eviction']),
      body: {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { namespace, name },
        deleteOptions: { gracePeriodSeconds, preconditions: { uid } },
      },
    }).catch(ignoring(404, 409));
  }

  /** Whether the server answers and has finished starting. */
  isReady(): Promise<boolean> {
    return this.text('/readyz').then(
      () => true,
      () => false,
    );
  }

  send<T>(request: Omit<Request, 'signal'>): Promise<T> {
    return this.#transport.json({ ...request, ...this.#options }) as Promise<T>;
  }
}

/** Groups without a dot are Kubernetes' own and always there, so a 404 for their path is a proxy's. */
const ignoringUninstalled = ({ apiVersion }: Resource): ((error: unknown) => undefined) =>
  apiVersion.includes('.') ? ignoring(404) : ignoring();

const typed = ({ apiVersion, kind }: Resource, object: KubeObject): KubeObject => ({
  ...object,
  apiVersion,
  kind,
});

const acceptOf = (resource: Resource, form: string): string | undefined =>
  resource.metadataOnly
    ? `application/json;as=${form};g=meta.k8s.io;v=v1,application/json`
    : undefined;
