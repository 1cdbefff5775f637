// Compares the machines in a ProvisionedCluster's status with the cluster's Nodes, its etcd and its platform.
import { annotations } from '../../api/names.ts';
import type { Machine, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import { DAY_MS } from '../../common/time.ts';
import { isOlder, minorOf } from '../../common/versions.ts';
import { isReady, type Node, type Pod } from '../../kube/builtin.ts';
import type { EtcdMember } from '../kubeadm/etcd-quorum.ts';
import { nounOf, poolOf } from '../pools/groups.ts';
import { targetsOf, type Shapes, type TargetSources } from './targets.ts';
import { isInService } from './machines.ts';
import { addressOf, kubeletVersionOf, nodeOf, nodeSymptom } from './node-health.ts';
import type { ObservedMachine, ObservedState } from './observed-state.ts';

const CONTROL_PLANE_COMPONENTS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
/** How long before its certificates expire a master is replaced. */
const RENEWAL_LEAD_MS = 60 * DAY_MS;

/** What a cluster's own API server and etcd report. */
export interface LiveCluster {
  nodes: Node[];
  controlPlanePods: Pod[];
  /** Undefined if no member answers. */
  etcd?: EtcdMember[];
}

/** Everything that a health check is made from. */
export interface HealthCheckInput extends TargetSources {
  cluster: ProvisionedCluster;
  live: LiveCluster;
  /** The machines that the platform has. */
  instances: readonly Pick<Machine, 'name' | 'zone'>[];
  shapes: Shapes;
  /** In milliseconds since the epoch. */
  now: number;
}

/** Earlier repairs count only while `retryDigest` stays the same, so "slipway retry" resets the daily limit. */
export function observedStateOf(check: HealthCheckInput, retryDigest: string): ObservedState {
  const { cluster, live, now } = check;
  const { machines = [], repairs, outage } = cluster.status ?? {};
  const repairTimes = repairs?.retry === retryDigest ? repairs.times.map(Date.parse) : [];
  return {
    machines: machines.map((machine) => observeMachine(machine, check)),
    etcd: live.etcd,
    targets: targetsOf(cluster, check),
    repairs: repairTimes.filter((time) => time > now - DAY_MS),
    outageEndedAt: outage && (outage.endedAt ? Date.parse(outage.endedAt) : now),
    now,
  };
}

export function observeMachine(recorded: Machine, check: HealthCheckInput): ObservedMachine {
  const machine = { ...recorded, unwantedSince: unwantedSinceOf(recorded, check) };
  const { cluster, live, instances, shapes, now } = check;
  const node = nodeOf(machine, live.nodes);
  const annotated = parseMadeAs(node);
  const version = versionOf(machine, node, annotated?.version, cluster.spec.version);
  // A machine whose shape is neither in status nor on its Node comes from the build.
  const wantedShape = shapes[nounOf(machine)];
  const shape = machine.shape ?? annotated?.shape ?? wantedShape;
  const hasOtherShape = shape !== wantedShape;
  if (!isInService(machine)) {
    const isNewerThanSpec = isOlder(cluster.spec.version, version);
    return { ...machine, version, shape, hasOtherShape, isNewerThanSpec };
  }

  const instance = instances.find(({ name }) => name === machine.name);
  // A platform may hide a machine from credentials that lack a right, so a Ready Node counts for more.
  const isGone = !instance && !(node && isReady(node));
  const symptom = isGone ? 'is gone' : machineSymptom(machine, live);
  const notReadySince = node?.status?.conditions?.find(
    ({ type, status }) => type === 'Ready' && status !== 'True',
  )?.lastTransitionTime;
  const joinedAt = machine.joinedAt ?? node?.metadata.creationTimestamp;
  const member = live.etcd?.find(({ name }) => name === machine.nodeName);
  return {
    ...machine,
    version,
    shape,
    address: machine.address ?? addressOf(node),
    zone: instance?.zone ?? machine.zone,
    joinedAt,
    unhealthySince:
      symptom && (notReadySince ?? machine.unhealthySince ?? timestamp(new Date(now))),
    renewsAt: masterRenewalTime(member, joinedAt) ?? machine.renewsAt,
    symptom,
    isGone,
    hasOtherShape,
    isMarkedForRemoval: node?.metadata.annotations?.[annotations.removeFirst] === 'true',
  };
}

/** Without a request, as when the autoscaler's objects cannot be read, the earlier answer stands. */
function unwantedSinceOf(
  machine: Machine,
  { cluster, scaleRequests, now }: HealthCheckInput,
): string | undefined {
  const pool = poolOf(cluster.spec, machine);
  if (!pool?.autoscale) return undefined;
  const request = scaleRequests?.get(pool.name);
  if (!request) return machine.unwantedSince;
  if (!request.unwanted.includes(machine.name)) return undefined;
  return machine.unwantedSince ?? timestamp(new Date(now));
}

/** Why a machine is unhealthy, if it is. The result completes a sentence that starts with the machine's name. */
export function machineSymptom(machine: Machine, live: LiveCluster): string | undefined {
  const node = nodeOf(machine, live.nodes);
  const symptom = nodeSymptom(node);
  if (!node || symptom || machine.role === 'worker') return symptom;
  const { name } = node.metadata;
  const down = CONTROL_PLANE_COMPONENTS.find(
    (component) =>
      !live.controlPlanePods.some(
        (pod) => pod.metadata.name === `${component}-${name}` && isReady(pod),
      ),
  );
  if (down) return `has no ready ${down}`;
  if (!live.etcd) return undefined;
  const member = live.etcd.find((each) => each.name === name);
  return member?.isHealthy && !member.isLearner ? undefined : 'has no healthy member of etcd';
}

/** The value of a Node's `made-as` annotation. From it, a hub that has lost its status learns which machines are outdated. */
export const formatMadeAs = ({ version, shape }: ObservedMachine): string => `${version}/${shape}`;

function parseMadeAs(node: Node | undefined): { version?: string; shape?: string } | undefined {
  const text = node?.metadata.annotations?.[annotations.madeAs];
  return text ? /^(?<version>v1\.\d+\.\d+)\/(?<shape>\w+)$/.exec(text)?.groups : undefined;
}

function versionOf(
  machine: Machine,
  node: Node | undefined,
  annotated: string | undefined,
  inSpec: string,
): string {
  const running = kubeletVersionOf(node);
  const recorded = machine.version ?? annotated;
  if (!running) return recorded ?? inSpec;
  // With no record, the machine comes from the build, whose image may have had another patch version.
  const assumed = recorded ?? (minorOf(running) < minorOf(inSpec) ? running : inSpec);
  // A machine that was upgraded by hand must never be replaced by an older one.
  return isInService(machine) && minorOf(running) > minorOf(assumed) ? running : assumed;
}

/** Never in the first half of the certificate's life, or short-lived certificates would have masters replaced without end. */
function masterRenewalTime(
  member: EtcdMember | undefined,
  joinedAt: string | undefined,
): string | undefined {
  const expiresAt = member?.certificateExpiresAt;
  if (!expiresAt || !joinedAt) return undefined;
  const halfway = (Date.parse(joinedAt) + expiresAt) / 2;
  return timestamp(new Date(Math.max(expiresAt - RENEWAL_LEAD_MS, halfway)));
}
