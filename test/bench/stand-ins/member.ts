// One member's API in memory: as much of an API server as delivery and the monitors ask for.
import { randomUUID } from 'node:crypto';
import { SERVED } from './discovery.ts';

const REMEMBERED_EVENTS = 200;

export class Refusal extends Error {
  constructor(code, reason, details) {
    super(reason);
    this.status = { kind: 'Status', status: 'Failure', code, reason, message: reason, details };
  }
}

const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

const fieldsOf = (value) =>
  Object.fromEntries(
    Object.entries(isMap(value) ? value : {}).map(([key, inner]) => [`f:${key}`, fieldsOf(inner)]),
  );

function mergePatch(base, patch) {
  if (!isMap(patch)) return patch;
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** Knows the selectors `key` and `key=value`, joined by commas. */
function selectorFor({ plural, namespace, labelSelector = '', fieldSelector = '' }) {
  const terms = labelSelector.split(',').filter(Boolean);
  const name = /metadata\.name=([^,]+)/.exec(fieldSelector)?.[1];
  return (kind, { metadata }) =>
    kind === plural &&
    (!namespace || metadata.namespace === namespace) &&
    (!name || metadata.name === name) &&
    terms.every((term) => {
      const [key, value] = term.split('=');
      const present = metadata.labels?.[key];
      return value === undefined ? present !== undefined : present === value;
    });
}

/** A Deployment's Pods are up at once. */
function withStatus(object) {
  if (object.kind !== 'Deployment') return object;
  const { replicas = 1 } = object.spec;
  const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
  const status = Object.fromEntries(counts.map((name) => [name, replicas]));
  return { ...object, status: { ...status, observedGeneration: object.metadata.generation } };
}

const keyOf = ({ plural, namespace = '', name }) => `${plural}/${namespace}/${name}`;

/** A `target` has the `plural`, `namespace` and `name` of a request's path, and its query. */
export class Member {
  #objects = new Map();
  #watches = new Set();
  #events = [];
  #version = 1;
  #onStored;

  constructor(onStored) {
    this.#onStored = onStored;
    this.create({ plural: 'namespaces' }, { metadata: { name: 'kube-system' } });
  }

  get(target) {
    const live = this.#objects.get(keyOf(target));
    if (!live) throw new Refusal(404, 'NotFound', { kind: target.plural, name: target.name });
    return live;
  }

  list(target) {
    const matches = selectorFor(target);
    const items = [...this.#objects]
      .filter(([key, object]) => matches(key.slice(0, key.indexOf('/')), object))
      .map(([, object]) => object);
    return { metadata: { resourceVersion: String(this.#version) }, items };
  }

  /** Returns the function that ends the watch. */
  watch(target, send) {
    const since = Number(target.resourceVersion ?? this.#version);
    if (since < this.#version - REMEMBERED_EVENTS) throw new Refusal(410, 'Expired');
    const matches = selectorFor(target);
    const watch = ({ plural, type, object }) => matches(plural, object) && send(type, object);
    for (const event of this.#events) if (event.version > since) watch(event);
    this.#watches.add(watch);
    return () => this.#watches.delete(watch);
  }

  create(collection, object) {
    const target = { ...collection, name: object.metadata.name };
    if (this.#objects.has(keyOf(target))) throw new Refusal(409, 'AlreadyExists');
    return this.#store(target, object);
  }

  /** Slipway is the only manager here, so an apply replaces the whole object. */
  apply(target, { apiVersion, kind: _kind, metadata, ...content }) {
    const { labels, annotations } = metadata;
    const entry = {
      manager: target.fieldManager,
      operation: 'Apply',
      apiVersion,
      fieldsType: 'FieldsV1',
      fieldsV1: fieldsOf({ ...content, metadata: { labels, annotations } }),
    };
    return this.#store(target, { ...content, metadata: { ...metadata, managedFields: [entry] } });
  }

  patch(target, patch) {
    return this.#store(target, mergePatch(this.get(target), patch));
  }

  /** As on a real server, whoever changes a key of `data` takes it from its manager. */
  editByHand(target, key, value) {
    const edited = structuredClone(this.get(target));
    edited.data[key] = value;
    const [applied] = edited.metadata.managedFields;
    delete applied.fieldsV1['f:data'][`f:${key}`];
    const fieldsV1 = fieldsOf({ data: { [key]: value } });
    edited.metadata.managedFields.push({
      ...applied,
      manager: 'kubectl-edit',
      operation: 'Update',
      fieldsV1,
    });
    this.#store(target, edited);
  }

  delete(target) {
    const live = this.get(target);
    this.#objects.delete(keyOf(target));
    const metadata = { ...live.metadata, resourceVersion: String(++this.#version) };
    this.#announce(target.plural, 'DELETED', { ...live, metadata });
    return { kind: 'Status', status: 'Success' };
  }

  #store(target, wanted) {
    const { plural, namespace, name } = target;
    const live = this.#objects.get(keyOf(target));
    const { resourceVersion = live?.metadata.resourceVersion } = wanted.metadata;
    if (live && resourceVersion !== live.metadata.resourceVersion) {
      throw new Refusal(409, 'Conflict');
    }
    if (namespace) this.get({ plural: 'namespaces', name: namespace });
    const { apiVersion, kind } = SERVED.get(plural);
    const hasNewSpec = JSON.stringify(wanted.spec) !== JSON.stringify(live?.spec);
    const metadata = {
      name,
      namespace,
      uid: live?.metadata.uid ?? randomUUID(),
      resourceVersion: live?.metadata.resourceVersion,
      creationTimestamp: live?.metadata.creationTimestamp ?? new Date().toISOString(),
      generation: wanted.spec && (live?.metadata.generation ?? 0) + Number(hasNewSpec),
      labels: wanted.metadata.labels,
      annotations: wanted.metadata.annotations,
      managedFields: wanted.metadata.managedFields,
    };
    const next = withStatus({ ...wanted, apiVersion, kind, metadata });
    if (target.dryRun || JSON.stringify(next) === JSON.stringify(live)) return next;
    metadata.resourceVersion = String(++this.#version);
    this.#objects.set(keyOf(target), next);
    this.#announce(plural, live ? 'MODIFIED' : 'ADDED', next);
    this.#onStored(next);
    return next;
  }

  #announce(plural, type, object) {
    const event = { version: this.#version, plural, type, object };
    if (this.#events.push(event) > REMEMBERED_EVENTS) this.#events.shift();
    for (const watch of this.#watches) watch(event);
  }
}
