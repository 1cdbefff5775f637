import type { ObjectRef } from '../../api/delivery.ts';
import { annotations as annotationNames } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';
import { MAX_DEPTH } from '../../common/json-size.ts';
import { asRecord, asText, isRecord, omitAt, type JsonObject } from '../../common/json.ts';
import { namespaceOf, type Manifest, type ObjectKey } from '../../kube/objects.ts';
import { groupOf, type ObjectType } from '../../kube/refs.ts';
import { hasAuthoredFields, withAuthoredFields, withoutServerFields } from './server-fields.ts';
import { fillVariables } from './variables.ts';

export const MAX_OBJECTS = 5000;

/** Kinds that others depend on come first. Kinds that are not listed come last, in the order of the spec. */
const DELIVERY_ORDER = [
  ['Namespace'],
  ['CustomResourceDefinition'],
  [
    'ResourceQuota',
    'LimitRange',
    'PriorityClass',
    'StorageClass',
    'ServiceAccount',
    'ClusterRole',
    'Role',
  ],
  ['ClusterRoleBinding', 'RoleBinding'],
  ['ConfigMap', 'Secret', 'PersistentVolume', 'PersistentVolumeClaim'],
  ['Service'],
  ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'CronJob', 'Job', 'Pod'],
];

const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z][-a-z0-9]*$/;
const NAME = /^(?!\.\.?$)[^/%]{1,253}$/;

/**
 * The objects in `resource`, ready to apply and in the order to apply them. Each has a
 * namespace, which is dropped on delivery if the member says that its kind has none.
 */
export function renderObjects(
  resource: unknown,
  parent: Required<ObjectKey>,
  source = 'spec.resource',
): Manifest[] {
  const found = flatten(resource, source);
  if (found.length === 0) {
    throw invalid(
      `${source} is an empty List; add an item, or delete the object that has this List`,
    );
  }
  if (found.length > MAX_OBJECTS) {
    throw invalid(
      `${source} holds ${found.length} objects, and the limit is ${MAX_OBJECTS}; split it`,
    );
  }
  const objects = found.map(({ object, path }) => renderObject(object, parent, path));
  checkDistinct(objects, (index) => found[index]?.path ?? source);
  return inDeliveryOrder(objects);
}

/** `pathOf` names the object with this index in the error. */
export function checkDistinct(
  objects: readonly Manifest[],
  pathOf: (index: number) => string,
): void {
  const seen = new Set<string>();
  for (const [index, object] of objects.entries()) {
    const described = describeRef(refOf(object));
    const identity = `${described} ${groupOf(object)}`;
    if (seen.has(identity)) {
      throw invalid(`${pathOf(index)} repeats ${described}; give each object a name of its own`);
    }
    seen.add(identity);
  }
}

/** For the spec alone. A revision that an earlier release stored with `generateName` must still be rendered. */
export function checkNoGeneratedNames(resource: unknown, source: string): void {
  for (const { object, path } of flatten(resource, source)) {
    const { name, generateName } = asRecord(object.metadata);
    if (!generateName || name) continue;
    throw invalid(
      `${path}.metadata.generateName is not supported, because Slipway finds its copies by name; set metadata.name. A finished Job runs again when its pod template changes`,
    );
  }
}

/** Those objects of `resource` whose kind and name can be read, whatever else is wrong with it. */
export function readableObjectsIn(
  resource: unknown,
  parent: Required<ObjectKey>,
  depth = 1,
): Manifest[] {
  if (!isRecord(resource) || depth > MAX_DEPTH) return [];
  if (isList(resource)) {
    return itemsOf(resource).flatMap((item) => readableObjectsIn(item, parent, depth + 2));
  }
  const { apiVersion, kind } = resource;
  const { name, namespace, labels, annotations } = asRecord(resource.metadata);
  const texts = (map: unknown): Record<string, string> =>
    Object.fromEntries(Object.entries(asRecord(map)).map(([key, value]) => [key, asText(value)]));
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return [];
  const metadata = {
    name: textOr(name, parent.name),
    namespace: textOr(namespace, parent.namespace),
    labels: texts(labels),
    annotations: texts(annotations),
  };
  return [{ apiVersion, kind, metadata }];
}

const textOr = (value: unknown, fallback: string): string =>
  typeof value === 'string' && value !== '' ? value : fallback;

/** Objects of one rank do not depend on each other. Undefined for a kind that is not listed, about which nothing is known. */
export function deliveryRankOf({ kind }: { kind: string }): number | undefined {
  const index = DELIVERY_ORDER.findIndex((kinds) => kinds.includes(kind));
  return index === -1 ? undefined : index;
}

export function inDeliveryOrder<T extends { kind: string }>(objects: readonly T[]): T[] {
  const rank = (object: T): number => deliveryRankOf(object) ?? DELIVERY_ORDER.length;
  return objects.toSorted((a, b) => rank(a) - rank(b));
}

/** For a rendered object, which always has a namespace. */
export const refOf = (object: Manifest): ObjectRef => ({
  apiVersion: object.apiVersion,
  kind: object.kind,
  namespace: namespaceOf(object),
  name: object.metadata.name,
});

export const describeRef = ({ kind, namespace, name }: ObjectKey & { kind: string }): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

export const isSecret = ({ apiVersion, kind }: ObjectType): boolean =>
  apiVersion === 'v1' && kind === 'Secret';

/** The objects in a List, however deeply it is nested, each with the path that names it in errors. */
export function flatten(object: unknown, path: string): { object: JsonObject; path: string }[] {
  if (!isRecord(object)) throw invalid(`${path} is not an object; give a whole manifest`);
  if (!isList(object)) return [{ object, path }];
  return itemsOf(object).flatMap((item, index) => flatten(item, `${path}.items[${index}]`));
}

const isList = (object: JsonObject): boolean =>
  object.kind === 'List' || (asText(object.kind).endsWith('List') && 'items' in object);

const itemsOf = ({ items }: JsonObject): unknown[] => (Array.isArray(items) ? items : []);

/**
 * One object, checked and without what a server filled in. `path` names it in errors. If it was patched
 * from the rendered object `before`, a Secret's data that is still the same is not checked again.
 */
export function renderObject(
  given: unknown,
  parent: Required<ObjectKey>,
  path: string,
  before?: Manifest,
): Manifest {
  const object = asRecord(given);
  const { apiVersion, kind } = object;
  if (typeof apiVersion !== 'string' || !API_VERSION.test(apiVersion)) {
    throw invalid(
      `${path}.apiVersion is missing or malformed; set it, for example to v1 or apps/v1`,
    );
  }
  if (typeof kind !== 'string' || !kind) throw invalid(`${path}.kind is missing; set it`);

  // Only the name, namespace, labels and annotations are the author's. A server wrote the rest of the metadata.
  const metadata = asRecord(object.metadata);
  const nameAt = (field: 'name' | 'namespace'): string => {
    const value = metadata[field] || parent[field];
    if (typeof value === 'string' && NAME.test(fillVariables(value, () => 'x'))) return value;
    throw invalid(
      `${path}.metadata.${field} is not a valid name; it must be text without "/" or "%"`,
    );
  };
  const manifest: Manifest = {
    ...omitAt(object, [], 'status'),
    apiVersion,
    kind,
    metadata: {
      name: nameAt('name'),
      namespace: nameAt('namespace'),
      labels: textsIn(metadata.labels, `${path}.metadata.labels`),
      annotations: textsIn(metadata.annotations, `${path}.metadata.annotations`),
    },
  };
  if (isSecret(manifest)) checkSecret(manifest, path, asRecord(before?.data));
  const cleaned = withIgnoreRulesOf(before, withoutServerFields(manifest));
  return before && hasAuthoredFields(before) ? withAuthoredFields(cleaned, object) : cleaned;
}

/** The rules come from `spec.ignoreFields` alone, so an override can neither change nor drop them. */
function withIgnoreRulesOf(before: Manifest | undefined, object: Manifest): Manifest {
  const rules = before?.metadata.annotations?.[annotationNames.ignoreFields];
  if (rules === undefined) return object;
  const annotations = { ...object.metadata.annotations, [annotationNames.ignoreFields]: rules };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** A member's errors about a Secret are withheld from status, so the common mistakes are checked here. */
function checkSecret(secret: Manifest, path: string, checked: JsonObject): void {
  textsIn(secret.stringData, `${path}.stringData`);
  for (const [key, value] of Object.entries(textsIn(secret.data, `${path}.data`))) {
    if (value === checked[key]) continue;
    const unwrapped = value.replaceAll(/[\r\n]+/g, '');
    if (unwrapped.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(unwrapped)) {
      throw invalid(`${path}.data.${key} is not base64; encode it, or put it under stringData`);
    }
  }
}

function textsIn(map: unknown, path: string): Record<string, string> {
  if (map !== undefined && map !== null && !isRecord(map)) {
    throw invalid(`${path} must be a map of keys to text`);
  }
  const given = asRecord(map);
  if (isAllText(given)) return given;
  const entries = Object.entries(given).map(([key, value]): [string, string] => {
    if (typeof value === 'string' || value === null) return [key, value ?? ''];
    throw invalid(`${path}.${key} is not text; put it in quotes`);
  });
  return Object.fromEntries(entries);
}

const isAllText = (map: JsonObject): map is Record<string, string> =>
  Object.keys(map).every((key) => typeof map[key] === 'string');

const invalid = (message: string): Stalled => new Stalled('InvalidResource', message);
