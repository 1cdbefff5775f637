// What only one object in a cluster may hold, so that a member refuses a second one that asks for it.
import { asRecord, asText, omit, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';

/** Returns the object without what `givesUp` picks. It asks about everything that the object holds. */
type Rule = (object: JsonObject, givesUp: (holding: string) => boolean) => JsonObject;

const service: Rule = (object, givesUp) => {
  const without = (record: JsonObject, field: string): JsonObject =>
    record[field] && givesUp(`node port ${asText(record[field])}`) ? omit(record, field) : record;
  const spec = without(asRecord(object.spec), 'healthCheckNodePort');
  const ports = recordsIn(spec.ports).map((port) => without(port, 'nodePort'));
  return { ...object, spec: { ...spec, ports } };
};

/** It is an ingress controller's webhook that refuses a second Ingress for a host and a path. */
const ingress: Rule = (object, givesUp) => {
  const rules = recordsIn(valueAt(object, 'spec', 'rules')).map((rule) => {
    const taken = recordsIn(valueAt(rule, 'http', 'paths')).filter(({ path = '/' }) =>
      givesUp(`route ${asText(rule.host ?? '*')}${asText(path)}`),
    );
    // An Ingress must have a rule, so this one is moved to a host that nobody can have.
    return taken.length > 0 ? { ...rule, host: 'unused.invalid' } : rule;
  });
  return { ...object, spec: { ...asRecord(object.spec), rules } };
};

const priorityClass: Rule = (object, givesUp) =>
  object.globalDefault && givesUp('default priority') ? omit(object, 'globalDefault') : object;

const RULES = new Map([
  ['Service', service],
  ['Ingress.networking.k8s.io', ingress],
  ['PriorityClass.scheduling.k8s.io', priorityClass],
]);

export function holdingsOf(type: ObjectType, object: KubeObject): Set<string> {
  const holdings = new Set<string>();
  RULES.get(groupKindOf(type))?.({ ...object }, (holding) => !holdings.add(holding));
  return holdings;
}

/** A manifest for a dry run, which shows whether anything but these holdings is in the way. */
export function withoutHoldings(object: Manifest, holdings: ReadonlySet<string>): Manifest {
  const rule = holdings.size > 0 ? RULES.get(groupKindOf(object)) : undefined;
  return rule ? (rule(object, (holding) => holdings.has(holding)) as Manifest) : object;
}
