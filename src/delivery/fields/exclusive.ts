// What only one object in a cluster may hold, so that a member refuses a second one that asks for it.
import { asRecord, asText, omit, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';

/** `isImmutable` says that an object can get this only when it is created. */
type GivesUp = (holding: string, isImmutable?: boolean) => boolean;

/** Returns the object without what `givesUp` picks. It asks about everything that the object holds. */
type Rule = (object: JsonObject, givesUp: GivesUp) => JsonObject;

const service: Rule = (object, givesUp) => {
  const withoutPort = (record: JsonObject, field: string, isImmutable = false): JsonObject =>
    record[field] && givesUp(`node port ${asText(record[field])}`, isImmutable)
      ? omit(record, field)
      : record;
  const spec = withoutPort(asRecord(object.spec), 'healthCheckNodePort', true);
  const ports = recordsIn(spec.ports).map((port) => withoutPort(port, 'nodePort'));
  return { ...object, spec: { ...spec, ports } };
};

/** It is an ingress controller's webhook that refuses a second Ingress for a host and a path. */
const ingress: Rule = (object, givesUp) => {
  const rules = recordsIn(valueAt(object, 'spec', 'rules')).flatMap((rule) => {
    const host = asText(rule.host ?? '*');
    // An Ingress must have a rule, so a path is moved and not dropped. The other paths stay, as a third Ingress may have them.
    const byHost = Map.groupBy(recordsIn(valueAt(rule, 'http', 'paths')), ({ path = '/' }) =>
      givesUp(`route ${host}${asText(path)}`) ? unusedHostBeside(host) : rule.host,
    );
    if (byHost.size === 0) return [rule];
    return [...byHost].map(([name, paths]) => ({ ...rule, host: name, http: { paths } }));
  });
  return { ...object, spec: { ...asRecord(object.spec), rules } };
};

/** It is in the same domain, so that a policy on domains gives the same answer. */
const unusedHostBeside = (host: string): string =>
  host === '*' ? 'unused.invalid' : host.replace(/^(\*\.)?/, '$1slipway-unused.');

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

/**
 * A manifest for a dry run, which shows whether anything but these holdings is in the way. If the object
 * `exists`, it goes on asking for the immutable ones, since their being free would not let it have them.
 */
export function withoutHoldings(
  object: Manifest,
  holdings: ReadonlySet<string>,
  { exists = false } = {},
): Manifest {
  const rule = holdings.size > 0 ? RULES.get(groupKindOf(object)) : undefined;
  const givesUp: GivesUp = (holding, isImmutable) =>
    holdings.has(holding) && !(exists && isImmutable);
  return rule ? (rule(object, givesUp) as Manifest) : object;
}
