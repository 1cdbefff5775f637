// Works out how many of a workload's pods fit on a cluster's nodes, as its scheduler would.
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

/** Thousandths of a unit, by the name of the resource. */
type Amounts = Map<string, bigint>;

const REQUIRED_NODE_TERMS = [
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

/** As the scheduler counts them: a missing request defaults to the limit, and sidecars run throughout. */
function requestsOf(pod: JsonObject): Amounts {
  const ofContainer = ({ resources }: JsonObject): Amounts =>
    amountsIn({
      ...asRecord(valueAt(resources, 'limits')),
      ...asRecord(valueAt(resources, 'requests')),
    });
  const sidecars: Amounts[] = [];
  const starting = recordsIn(pod.initContainers).map((container) => {
    const peak = combined([...sidecars, ofContainer(container)]);
    if (container.restartPolicy === 'Always') sidecars.push(ofContainer(container));
    return peak;
  });
  const running = combined([...sidecars, ...recordsIn(pod.containers).map(ofContainer)]);
  const most = combined([running, ...starting], (a, b) => (a > b ? a : b));
  return new Map(
    [...combined([most, amountsIn(pod.overhead)])].filter(([, amount]) => amount > 0n),
  );
}

/** The pod's requests, and one of the node's `pods`. */
const footprintOf = (pod: JsonObject): Amounts =>
  combined([requestsOf(pod), amountsIn({ pods: 1 })]);

/** A pod that requests nothing and may run on any node is taken to fit. */
export function needsMeasuring(workload: Manifest): boolean {
  const pod = asRecord(podTemplateOf(workload).spec);
  return (
    requestsOf(pod).size > 0 ||
    Object.keys(asRecord(pod.nodeSelector)).length > 0 ||
    valueAt(pod, ...REQUIRED_NODE_TERMS) !== undefined
  );
}

function acceptsPod({ metadata, spec }: Node, pod: JsonObject): boolean {
  const terms = recordsIn(valueAt(pod, ...REQUIRED_NODE_TERMS));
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

/** How many of the workload's pods these nodes can hold, including those that already run there. */
export function roomFor(workload: Manifest, nodes: readonly Node[], pods: readonly Pod[]): number {
  const wanted = asRecord(podTemplateOf(workload).spec);
  const matchLabels = podLabelsOf(workload);
  const isOwn = ({ metadata }: Pod): boolean =>
    matchLabels !== undefined &&
    metadata.namespace === workload.metadata.namespace &&
    matchesLabels({ matchLabels }, metadata.labels);
  const others = pods.filter((pod) => !isOwn(pod));
  const byNode = Map.groupBy(others, ({ spec }) => spec?.nodeName);
  const needs = [...footprintOf(wanted)];
  const roomOn = (node: Node): number => {
    const offered = amountsIn(node.status?.allocatable);
    const taken = combined(
      (byNode.get(node.metadata.name) ?? []).map(({ spec }) => footprintOf(asRecord(spec))),
    );
    const fits = needs.map(([name, need]) =>
      Number(((offered.get(name) ?? 0n) - (taken.get(name) ?? 0n)) / need),
    );
    return Math.max(Math.min(...fits), 0);
  };
  return nodes
    .filter((node) => acceptsPod(node, wanted))
    .reduce((total, node) => total + roomOn(node), 0);
}
