import { asRecord, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { Node, Pod } from '../../kube/builtin.ts';
import type { Manifest } from '../../kube/objects.ts';
import { parseMilli } from '../../kube/quantity.ts';
import {
  matchesLabels,
  meets,
  type LabelSelector,
  type Requirement,
} from '../../kube/selectors.ts';
import { tolerationOf } from '../../kube/taints.ts';
import { podLabelsOf, podTemplateOf } from '../content/workload.ts';

type Amounts = Map<string, bigint>;

const REQUIRED_NODES = [
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
  'nodeSelectorTerms',
];

const amountsIn = (list: unknown): Amounts =>
  new Map(
    Object.entries(asRecord(list)).map(([name, quantity]) => [
      name,
      parseMilli(String(quantity)) ?? 0n,
    ]),
  );

function combined(lists: Amounts[], combine = (a: bigint, b: bigint): bigint => a + b): Amounts {
  const totals: Amounts = new Map();
  for (const [name, amount] of lists.flatMap((list) => [...list])) {
    totals.set(name, combine(totals.get(name) ?? 0n, amount));
  }
  return totals;
}

/** As the scheduler counts: a limit stands in for a missing request, and sidecars run throughout. */
function requestsOf(pod: JsonObject): Amounts {
  const of = ({ resources }: JsonObject): Amounts =>
    amountsIn({
      ...asRecord(valueAt(resources, 'limits')),
      ...asRecord(valueAt(resources, 'requests')),
    });
  const sidecars: Amounts[] = [];
  const starting = recordsIn(pod.initContainers).map((container) => {
    const peak = combined([...sidecars, of(container)]);
    if (container.restartPolicy === 'Always') sidecars.push(of(container));
    return peak;
  });
  const running = combined([...sidecars, ...recordsIn(pod.containers).map(of)]);
  const most = combined([running, ...starting], (a, b) => (a > b ? a : b));
  return new Map(
    [...combined([most, amountsIn(pod.overhead)])].filter(([, amount]) => amount > 0n),
  );
}

const withSlot = (pod: JsonObject): Amounts => combined([requestsOf(pod), amountsIn({ pods: 1 })]);

/** A pod that asks for nothing and may run anywhere fits without a look. */
export function needsMeasuring(workload: Manifest): boolean {
  const pod = asRecord(podTemplateOf(workload).spec);
  return (
    requestsOf(pod).size > 0 ||
    Object.keys(asRecord(pod.nodeSelector)).length > 0 ||
    valueAt(pod, ...REQUIRED_NODES) !== undefined
  );
}

function takes({ metadata, spec }: Node, pod: JsonObject): boolean {
  const terms = recordsIn(valueAt(pod, ...REQUIRED_NODES));
  const allMet = (requirements: unknown, labels: LabelSelector['matchLabels']): boolean =>
    recordsIn(requirements).every((requirement) =>
      meets(requirement as unknown as Requirement, labels),
    );
  return (
    !spec?.unschedulable &&
    (spec?.taints ?? []).every(
      (taint) =>
        taint.effect === 'PreferNoSchedule' || tolerationOf(taint, recordsIn(pod.tolerations)),
    ) &&
    matchesLabels(
      { matchLabels: asRecord(pod.nodeSelector) as LabelSelector['matchLabels'] },
      metadata.labels,
    ) &&
    (terms.length === 0 ||
      terms.some(
        (term) =>
          allMet(term.matchExpressions, metadata.labels) &&
          allMet(term.matchFields, { 'metadata.name': metadata.name }),
      ))
  );
}

/** How many of the workload's pods these nodes hold, counting those that it has there already. */
export function roomFor(workload: Manifest, nodes: readonly Node[], pods: readonly Pod[]): number {
  const wanted = asRecord(podTemplateOf(workload).spec);
  const matchLabels = podLabelsOf(workload);
  const others = pods.filter(
    ({ metadata }) =>
      !(
        matchLabels &&
        metadata.namespace === workload.metadata.namespace &&
        matchesLabels({ matchLabels }, metadata.labels)
      ),
  );
  const byNode = Map.groupBy(others, ({ spec }) => spec?.nodeName);
  const needs = [...withSlot(wanted)];
  const roomOn = (node: Node): number => {
    const offered = amountsIn(node.status?.allocatable);
    const taken = combined(
      (byNode.get(node.metadata.name) ?? []).map(({ spec }) => withSlot(asRecord(spec))),
    );
    const fits = needs.map(([name, need]) =>
      Number(((offered.get(name) ?? 0n) - (taken.get(name) ?? 0n)) / need),
    );
    return Math.max(Math.min(...fits), 0);
  };
  return nodes
    .filter((node) => takes(node, wanted))
    .reduce((total, node) => total + roomOn(node), 0);
}
