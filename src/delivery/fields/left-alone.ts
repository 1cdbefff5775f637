// The fields that Slipway leaves as they are. To leave a field alone, an apply must repeat its value while
// it is Slipway's, since dropping it would remove it, and must not name it once it is someone else's.
import { asRecord, isRecord, valueAt } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { ANY, ignoredPathsOf } from '../content/ignore-rules.ts';
import { isAppliedBySlipway } from '../health/fingerprint.ts';
import { authorityPathOf, isPlaceholder } from './authorities.ts';
import {
  entriesOf,
  fieldsOf,
  fromParts,
  isLeaf,
  itemStepper,
  partsOf,
  setAt,
  type FieldPath,
  type FieldSet,
} from './field-set.ts';
import { isDeliveryTool } from './managers.ts';

/** One place in the manifest, and the same place in the live object. */
interface Place {
  wanted: unknown;
  live: unknown;
  path: FieldPath;
  /** It is inside a list or a map that can only be applied as a whole. */
  isInsideWhole: boolean;
}

interface Rule {
  all: FieldSet;
  ours: FieldSet;
  applies(place: Place): boolean;
}

/** The manifest with the fields of `spec.ignoreFields`, and a `caBundle` that another has written, as they are. */
export function withFieldsLeftAlone(object: Manifest, live: KubeObject): Manifest {
  const [ignored, authority] = [ignoredPathsOf(object), authorityPathOf(object)];
  if (ignored.length === 0 && !authority) return object;
  const sets = { all: fieldsOf(live), ours: fieldsOf(live, isAppliedBySlipway) };
  // Without managedFields nothing says whose a field is, and repeating its value is always safe.
  const root = { live, path: [], isInsideWhole: entriesOf(live).length === 0 };
  let wanted: unknown = object;
  for (const pattern of ignored) {
    wanted = visit({ ...root, wanted }, pattern, { ...sets, applies: () => true });
  }
  if (authority) {
    wanted = visit({ ...root, wanted }, authority, { ...sets, applies: isInjectedIn(live) });
  }
  return wanted as Manifest;
}

/** A real bundle in the manifest succeeds one that Helm or kubectl delivered before, and no other. */
function isInjectedIn(live: KubeObject): Rule['applies'] {
  const ofInjectors = fieldsOf(live, (it) => !isAppliedBySlipway(it) && !isDeliveryTool(it));
  const ofTools = fieldsOf(live, isDeliveryTool);
  return ({ wanted, path }) =>
    Boolean(setAt(ofInjectors, path) ?? (isPlaceholder(wanted) && setAt(ofTools, path)));
}

function visit(place: Place, [name, ...rest]: readonly string[], rule: Rule): unknown {
  const { wanted, live, path } = place;
  if (name === undefined) {
    if (!rule.applies(place)) return wanted;
    return place.isInsideWhole ? live : extract(live, setAt(rule.ours, path));
  }
  const known = setAt(rule.all, path);
  const isInsideWhole = place.isInsideWhole || isLeaf(known);
  const descend = (step: string, inner: unknown, present: unknown): unknown =>
    visit({ wanted: inner, live: present, path: [...path, step], isInsideWhole }, rest, rule);

  if (Array.isArray(wanted)) {
    const stepTo = itemStepper(known) ?? stepInWholeList;
    const present = new Map(
      (Array.isArray(live) ? live : []).map((it, at) => [stepTo(it, at), it]),
    );
    return wanted.flatMap((item: unknown, index) => {
      const step = stepTo(item, index);
      // An item that the object lacks is being created, and so gets the manifest's values.
      const isLeftAlone = (name === ANY || name === String(index)) && present.has(step);
      const result = isLeftAlone ? descend(step, item, present.get(step)) : item;
      return result === undefined ? [] : [result];
    });
  }
  if (!isRecord(wanted)) return wanted;
  const fields = new Map(Object.entries(wanted));
  const present = new Map(Object.entries(asRecord(live)));
  for (const key of name === ANY ? new Set([...fields.keys(), ...present.keys()]) : [name]) {
    const value = descend(`f:${key}`, fields.get(key), present.get(key));
    if (value === undefined) fields.delete(key);
    else fields.set(key, value);
  }
  const isEmptied = fields.size === 0 && live === undefined && Object.keys(wanted).length > 0;
  return isEmptied ? undefined : Object.fromEntries(fields);
}

/** Such a list has no keys, but a name still tells an item that has moved. */
function stepInWholeList(item: unknown, index: number): string {
  const name = valueAt(item, 'name');
  return `i:${typeof name === 'string' ? name : index}`;
}

/** The part of a value that is in the set. */
function extract(value: unknown, set: FieldSet | undefined): unknown {
  if (!set) return undefined;
  const parts = isLeaf(set) ? undefined : partsOf(value, set);
  if (!parts) return value;
  return fromParts(
    value,
    [...parts].map(([step, part]) => [step, extract(part, set[step])]),
  );
}
