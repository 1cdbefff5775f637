// Turns the manifests that someone would give to kubectl into one Distribution.
import { distributions } from '../../api/distribution.ts';
import { annotations } from '../../api/names.ts';
import { asRecord, omitAt, recordsIn, type JsonObject } from '../../common/json.ts';
import { countOf, formatList } from '../../common/text.ts';
import { withoutEmptyMaps } from '../../delivery/content/content-changes.ts';
import {
  describeRef,
  flatten,
  isSecret,
  MAX_OBJECTS,
  renderObject,
} from '../../delivery/content/render.ts';
import { escapeVariables, hasPlaceholder, variablesIn } from '../../delivery/content/variables.ts';
import { formatKiB, MAX_STORED_BYTES, storedBytesOf } from '../../delivery/intent/hub-size.ts';
import type { Manifest } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';
import { needsServerSideApply } from './sizes.ts';
import { validateDocuments } from './validation.ts';

export interface WrapOptions {
  /** The Distribution's. Without it, kubectl chooses. */
  namespace?: string;
  cluster?: string[];
  selector?: Record<string, string>;
  targetNamespace?: string;
  adoptExisting?: boolean;
  literal?: boolean;
}

interface ManifestFile {
  source: string;
  documents: unknown[];
}

/** `path` says where the object was found. */
interface Found {
  object: JsonObject;
  path: string;
}

const USE_A_SOURCE =
  'put the files into Git or on a web server and name them in spec.source, or wrap them in several Distributions';

/** Throws unless `slipway validate` would accept the result. */
export function wrapManifests(
  name: string,
  files: readonly ManifestFile[],
  options: WrapOptions,
): { distribution: Manifest; notes: string[] } {
  const found = files.flatMap(objectsIn);
  if (found.length === 0) {
    throw new Error(`there are no objects in ${formatList(files.map(({ source }) => source))}`);
  }
  const uids = new Set(found.map(({ object }) => asRecord(object.metadata).uid).filter(Boolean));
  const { own = [], derived = [] } = Object.groupBy(found, ({ object }) =>
    uids.has(controllerOf(object)) ? 'derived' : 'own',
  );
  const items = itemsOf(own, options);
  const written = options.literal ? escapeVariables(items) : items;
  const distribution = distributionOf(name, written, options);
  checkSize(items, distribution);
  const problems = validateDocuments([distribution]).flatMap((result) => result.problems);
  if (problems.length > 0) {
    const hint = problems.some(hasPlaceholder) ? ', or add --literal' : '';
    throw new Error(`Distribution/${name}: ${problems.join('\n')}${hint}`);
  }
  return { distribution, notes: notesOn(distribution, items, derived.map(itemOf), options) };
}

const objectsIn = ({ source, documents }: ManifestFile): Found[] =>
  documents.flatMap((document, index) => flatten(document, `${source}: document ${index + 1}`));

/** `kubectl get all` lists a Deployment with its ReplicaSets and Pods, which each member makes for itself. */
const controllerOf = (object: JsonObject): unknown =>
  recordsIn(asRecord(object.metadata).ownerReferences).find(({ controller }) => controller)?.uid;

function itemsOf(found: readonly Found[], options: WrapOptions): Manifest[] {
  const paths = new Map<string, string>();
  return found.map((each) => {
    const item = itemOf(each);
    const { name, namespace = options.targetNamespace ?? options.namespace } = item.metadata;
    const what = describeRef({ kind: item.kind, name, namespace });
    const earlier = paths.get(`${groupOf(item)} ${what}`);
    if (earlier) throw new Error(`${what} is in ${earlier} and in ${each.path}; remove one`);
    paths.set(`${groupOf(item)} ${what}`, each.path);
    return item;
  });
}

/** The object without what a server or an earlier delivery filled in. */
function itemOf({ object, path }: Found): Manifest {
  // Flux's kind of the same name is an ordinary object.
  if (object.kind === 'Kustomization' && !('spec' in object)) {
    throw new Error(
      `${path} is a kustomization; wrap the output of "kubectl kustomize", or name its repository in spec.source`,
    );
  }
  const { name, namespace } = asRecord(object.metadata);
  const rendered = renderObject(object, { name: 'unnamed', namespace: 'unnamed' }, path);
  if (!name) throw new Error(`${path} has no metadata.name; set it`);
  const unmarked = omitAt(rendered, ['metadata', 'annotations'], annotations.owner);
  const { apiVersion, kind, metadata, ...body } = withoutEmptyMaps(unmarked);
  const item = { apiVersion, kind, metadata, ...body };
  return namespace ? item : omitAt(item, ['metadata'], 'namespace');
}

function distributionOf(name: string, items: Manifest[], options: WrapOptions): Manifest {
  const { namespace, targetNamespace, adoptExisting } = options;
  return {
    apiVersion: distributions.apiVersion,
    kind: distributions.kind,
    metadata: { name, namespace },
    spec: {
      targets: targetsOf(options),
      targetNamespace,
      adoptExisting,
      resource: { apiVersion: 'v1', kind: 'List', items },
    },
  };
}

function targetsOf({ cluster, selector }: WrapOptions): JsonObject {
  if (cluster) return { includedClusters: { list: cluster.map((name) => ({ name })) } };
  return selector ? { selector: { matchLabels: selector } } : { all: true };
}

/** The status needs room too, so the last few KiB are left to the validation. */
function checkSize(items: readonly Manifest[], distribution: Manifest): void {
  if (items.length > MAX_OBJECTS) {
    throw new Error(
      `there are ${items.length} objects, and a Distribution delivers at most ${MAX_OBJECTS}; wrap them in several Distributions`,
    );
  }
  const bytes = storedBytesOf(distribution);
  if (bytes <= MAX_STORED_BYTES) return;
  throw new Error(
    `the Distribution would have ${formatKiB(bytes)}, but the hub stores only ${formatKiB(MAX_STORED_BYTES)}; ${USE_A_SOURCE}`,
  );
}

function notesOn(
  distribution: Manifest,
  items: readonly Manifest[],
  derived: readonly Manifest[],
  { literal }: WrapOptions,
): string[] {
  const named = (objects: readonly Manifest[]): string =>
    formatList(objects.map(({ kind, metadata }) => describeRef({ kind, ...metadata })));
  const secrets = items.filter(isSecret);
  const variable = literal ? [] : items.filter((item) => variablesIn(item));
  return [
    derived.length > 0 &&
      `left out ${countOf(derived.length, 'object')} that the others create in each cluster: ${named(derived)}`,
    variable.length > 0 &&
      `the variables in ${named(variable)} will be filled in for each cluster; add --literal to deliver "\${slipway." as it is written`,
    secrets.length > 0 &&
      `whoever may read this Distribution can read ${named(secrets)}; to avoid that, use spec.secretsFrom`,
    needsServerSideApply(distribution) &&
      'this is too large for a plain "kubectl apply", which copies it into an annotation; add --server-side',
  ].filter((note) => note !== false);
}
