// Server-side apply removes a field only when its last manager drops it. So a field that kubectl or Helm
// also wrote would stay for ever, unless Slipway takes it out of their entries in managedFields.
import type { JsonObject } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { groupKindOf } from '../../kube/refs.ts';
import { ignoredPathsOf } from '../content/ignore-rules.ts';
import { LAST_APPLIED } from '../content/server-fields.ts';
import { isAppliedBySlipway } from '../health/fingerprint.ts';
import { holdsData, KEEP_MARK_KEYS } from '../sync/pruning.ts';
import { authorityPathOf } from './authorities.ts';
import {
  entriesOf,
  fieldsOf,
  hasSelf,
  isItemStep,
  isLeaf,
  isWithin,
  keysIn,
  pathsOf,
  setAt,
  withClaims,
  type FieldPath,
  type FieldSet,
} from './field-set.ts';
import { isDeliveryTool, isPerson } from './managers.ts';

export type Extent =
  /** The object is being adopted, so every delivery tool gives up its fields. */
  | 'everyTool'
  /** Only a tool that has applied some of the same values as Slipway, as one that was there before it. */
  | 'rivalTools'
  /** Only the fields that Slipway has applied too. */
  | 'shared';

const patterns = (...paths: string[]): string[][] => paths.map((path) => path.split('.'));

/** No manifest of Slipway's has these. */
const NEVER_TAKEN = patterns('status', 'metadata.finalizers', 'metadata.ownerReferences');

/** Removing one of these would restart or resize a workload, because of a value that nobody chose. */
const KEPT_IN_ANY_KIND = patterns(
  'spec.replicas',
  'spec.template.metadata',
  'spec.template.spec.containers.*.imagePullPolicy',
  'spec.template.spec.initContainers.*.imagePullPolicy',
);

/** What was allocated or generated, and could not be had again. */
const KEPT_BY_KIND: Record<string, string[][] | undefined> = {
  Secret: patterns('data', 'type', 'immutable'),
  ConfigMap: patterns('immutable'),
  ServiceAccount: patterns('secrets'),
  Service: patterns(
    ...['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'].map((name) => `spec.${name}`),
    ...['loadBalancerIP', 'healthCheckNodePort', 'ports.*.nodePort'].map((name) => `spec.${name}`),
  ),
};

/** The object with the fields of other tools as Slipway's. It is `live` itself if there are none to take. */
export function withAdoptedFields(live: KubeObject, object: Manifest, extent: Extent): KubeObject {
  const rivals = entriesOf(live).filter((entry) => isDeliveryTool(entry) || isPerson(entry));
  if (rivals.length === 0) return live;
  const ours = fieldsOf(live, isAppliedBySlipway);
  const isKept = keptFieldsOf(object);

  function takenFrom(entry: JsonObject): FieldPath[] {
    const paths = pathsOf(entry).filter((path) => !NEVER_TAKEN.some((it) => isWithin(path, it)));
    const takesAll =
      isDeliveryTool(entry) &&
      (extent === 'everyTool' ||
        (extent === 'rivalTools' && paths.some((path) => isValueIn(ours, path))));
    return paths.filter((path) => hasSelf(setAt(ours, path)) || (takesAll && !isKept(path)));
  }

  const taken = new Map(rivals.map((entry) => [entry, takenFrom(entry)]));
  const keys = new Map([...taken].map(([entry, paths]) => [entry, new Set(paths.map(keyOf))]));
  return withClaims(
    live,
    object.apiVersion,
    [...taken.values()].flat(),
    (entry, path) => !keys.get(entry)?.has(keyOf(path)),
  );
}

const keyOf = (path: FieldPath): string => JSON.stringify(path);

/** Whoever adds a variable to a container also applies the container's name, which is no value of theirs. */
function isValueIn(set: FieldSet, path: FieldPath): boolean {
  const [parent = '', last = ''] = path.slice(-2);
  const isKey = Object.hasOwn(keysIn(parent) ?? {}, last.slice(2));
  return isLeaf(setAt(set, path)) && !isKey && !isItemStep(last);
}

/** The fields that stay with their tool, and so in the object, until Slipway has applied them itself. */
function keptFieldsOf(object: Manifest): (path: FieldPath) => boolean {
  const authority = authorityPathOf(object);
  const kept = [
    ...KEPT_IN_ANY_KIND,
    ...(KEPT_BY_KIND[groupKindOf(object)] ?? []),
    ...(authority ? [authority] : []),
    ...ignoredPathsOf(object),
  ];
  return (path) => {
    const mark = path[0] === 'f:metadata' ? (path[2] ?? '').slice(2) : '';
    if (mark === LAST_APPLIED) return false;
    if (mark.startsWith('slipway.dev/') || KEEP_MARK_KEYS.includes(mark)) return true;
    return holdsData(object) || kept.some((pattern) => isWithin(path, pattern));
  };
}
