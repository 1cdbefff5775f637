// What a workload's pods need of a node, as a scheduler sees it.
import { overLimit } from '../../common/json-size.ts';
import { asRecord, asText, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Node, Pod } from '../../kube/builtin.ts';
import type { Manifest } from '../../kube/objects.ts';
import { parseMilli } from '../../kube/quantity.ts';
import {
  matchesLabels,
  meets,
  type LabelSelector,
  type Requirement,
} from '../../kube/selectors.ts';
import { toleratedBy } from '../../kube/taints.ts';
import { podLabelsOf, podTemplateOf } from '../content/workload.ts';
import { sum } from './division.ts';

/** Thousandths of a unit, by the name of the resource. */
export type Amounts = Map<string, bigint>;

const REQUIRED_NODE_TERMS = [
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
  'nodeSelectorTerms',
];

/** Each is matched against every node. */
const MAX_NODE_REQUIREMENTS = 500;

export const amountsIn = (list: unknown): Amounts =>
  new Map(
    Object.entries(asRecord(list)).map(([name, quantity]) => [
      name,
      parseMilli(asText(quantity)) ?? 0n,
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
  const sidecars: Amounts = new Map();
  // A resource that an init container does not name is covered by the sidecars' total in `running`.
  const starting = recordsIn(pod.initContainers).map((container) => {
    const peak: Amounts = new Map();
    for (const [name, amount] of ofContainer(container)) {
      const total = (sidecars.get(name) ?? 0n) + amount;
      peak.set(name, total);
      if (container.restartPolicy === 'Always') sidecars.set(name, total);
    }
    return peak;
  });
  const running = combined([sidecars, ...recordsIn(pod.containers).map(ofContainer)]);
  const most = combined([running, ...starting], (a, b) => (a > b ? a : b));
  return new Map(
    [...combined([most, amountsIn(pod.overhead)])].filter(([, amount]) => amount > 0n),
  );
}

/** The pod's requests, and one of the node's `pods`. */
export const footprintOf = (pod: JsonObject): Amounts =>
  combined([requestsOf(pod), amountsIn({ pods: 1 })]);

/** A pod that requests nothing and may run on any node is taken to fit. Throws Stalled for a pod that is over a limit. */
export const needsMeasuring = memoize((workload: Manifest): boolean => {
  const pod = asRecord(podTemplateOf(workload).spec);
  nodeTermsOf(pod);
  return (
    requestsOf(pod).size > 0 ||
    Object.keys(asRecord(pod.nodeSelector)).length > 0 ||
    valueAt(pod, ...REQUIRED_NODE_TERMS) !== undefined
  );
});

function nodeTermsOf(pod: JsonObject): { ofLabels: Requirement[]; ofFields: Requirement[] }[] {
  const requirementsIn = (list: unknown): Requirement[] =>
    recordsIn(list).map(({ key, operator, values }) => ({
      key: asText(key),
      operator: asText(operator),
      values: Array.isArray(values) ? values.map(asText) : [],
    }));
  const terms = recordsIn(valueAt(pod, ...REQUIRED_NODE_TERMS)).map((term) => ({
    ofLabels: requirementsIn(term.matchExpressions),
    ofFields: requirementsIn(term.matchFields),
  }));
  const count = sum(terms.map(({ ofLabels, ofFields }) => ofLabels.length + ofFields.length));
  if (count <= MAX_NODE_REQUIREMENTS) return terms;
  throw overLimit(
    "the workload's required node affinity is over",
    MAX_NODE_REQUIREMENTS,
    'expressions',
    'list several values in one expression',
  );
}

/** Reads the pod once, and returns the test for each node. */
function nodeFilterFor(pod: JsonObject): (node: Node) => boolean {
  const terms = nodeTermsOf(pod);
  const isTolerated = toleratedBy(recordsIn(pod.tolerations));
  const matchLabels = asRecord(pod.nodeSelector) as LabelSelector['matchLabels'];
  return ({ metadata: { name, labels }, spec }) =>
    !spec?.unschedulable &&
    (spec?.taints ?? []).every(
      (taint) => taint.effect === 'PreferNoSchedule' || isTolerated(taint),
    ) &&
    matchesLabels({ matchLabels }, labels) &&
    (terms.length === 0 ||
      terms.some(
        ({ ofLabels, ofFields }) =>
          ofLabels.every((requirement) => meets(requirement, labels)) &&
          ofFields.every((requirement) => meets(requirement, { 'metadata.name': name })),
      ));
}

/** What it takes to count the room for one workload. */
export interface Demand {
  namespace?: string;
  /** What one of its pods takes. */
  footprint: Amounts;
  mayRunOn(node: Node): boolean;
  /** Whether a pod in `namespace` is the workload's own. */
  isOwn(pod: Pod): boolean;
}

/** Throws Stalled for a pod that is over a limit. */
export const demandOf = memoize((workload: Manifest): Demand => {
  const pod = asRecord(podTemplateOf(workload).spec);
  const matchLabels = podLabelsOf(workload);
  return {
    namespace: workload.metadata.namespace,
    footprint: footprintOf(pod),
    mayRunOn: nodeFilterFor(pod),
    isOwn: ({ metadata }) =>
      matchLabels !== undefined && matchesLabels({ matchLabels }, metadata.labels),
  };
});
