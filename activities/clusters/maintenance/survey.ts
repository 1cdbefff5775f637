// Holds the record of a cluster's machines against its Nodes, its etcd and its platform.
import pLimit from 'p-limit';
import { annotations } from '../../../src/api/names.ts';
import type { Machine, ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import type { LiveMember } from '../../../src/clusters/kubeadm/etcd.ts';
import { nodeSymptom } from '../../../src/clusters/maintenance/node-health.ts';
import {
  isInService,
  type ObservedMachine,
} from '../../../src/clusters/maintenance/observed-state.ts';
import { shapeDigestOf } from '../../../src/clusters/provisioned/lifecycle.ts';
import { DAY_MS } from '../../../src/common/time.ts';
import { isOlder, minorOf, plainVersion } from '../../../src/common/versions.ts';
import { isReady, nodes, pods, type Node, type Pod } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { Instance } from '../../providers/contract.ts';
import { platforms } from '../../providers/index.ts';
import { addressOf, isNodeOf } from '../provisioning/machine-steps.ts';
import { etcdMembers, type Inside } from './etcd.ts';

const CONTROL_PLANE = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const RENEWAL_LEAD_MS = 60 * DAY_MS;

export interface Sighting {
  nodes: Node[];
  controlPlane: Pod[];
  etcd?: LiveMember[];
}

export async function look(within: Inside, machines?: readonly Machine[]): Promise<Sighting> {
  const { client } = within;
  const [found, controlPlane, etcd] = await Promise.all([
    client.list(nodes),
    client.list(pods, { namespace: 'kube-system', labelSelector: 'tier=control-plane' }),
    etcdMembers(within, machines),
  ]);
  return { nodes: found, controlPlane, etcd };
}

export const nodeIn = ({ nodes: found }: Sighting, machine: Machine): Node | undefined =>
  found.find((node) => isNodeOf(machine, node));

export const kubeletVersionOf = (node: Node | undefined): string =>
  plainVersion(node?.status?.nodeInfo?.kubeletVersion ?? '');

/** Completes a sentence that starts with its name. */
export function troubleWith(machine: Machine, sighting: Sighting): string | undefined {
  const node = nodeIn(sighting, machine);
  const trouble = nodeSymptom(node);
  if (!node || trouble || machine.role === 'worker') return trouble;
  const { name } = node.metadata;
  const down = CONTROL_PLANE.find(
    (component) =>
      !sighting.controlPlane.some(
        (pod) => pod.metadata.name === `${component}-${name}` && isReady(pod),
      ),
  );
  if (down) return `has no ready ${down}`;
  const member = sighting.etcd?.find((each) => each.name === name);
  return sighting.etcd && (!member?.isHealthy || member.isLearner)
    ? 'has no healthy member of etcd'
    : undefined;
}

/** `present` are the machines that the platform has, by name. */
export function judge(
  machine: Machine,
  cluster: ProvisionedCluster,
  sighting: Sighting,
  present: ReadonlyMap<string, Instance>,
): ObservedMachine {
  const node = nodeIn(sighting, machine);
  const { version, shape } = madeAs(machine, node, cluster);
  const isObsolete =
    shape !== shapeDigestOf(cluster, machine.role, platforms[cluster.spec.provider]);
  if (!isInService(machine)) {
    return {
      ...machine,
      version,
      shape,
      isObsolete: isObsolete || isOlder(cluster.spec.version, version),
    };
  }
  // A platform may hide a machine for want of a right, so a Ready Node is believed first.
  const isGone = !present.has(machine.name) && !(node && isReady(node));
  const trouble = isGone ? 'is gone' : troubleWith(machine, sighting);
  const notReadySince = node?.status?.conditions?.find(
    ({ type, status }) => type === 'Ready' && status !== 'True',
  )?.lastTransitionTime;
  const joinedAt = machine.joinedAt ?? node?.metadata.creationTimestamp;
  return {
    ...machine,
    version,
    shape,
    address: machine.address ?? addressOf(node),
    zone: present.get(machine.name)?.zone ?? machine.zone,
    joinedAt,
    unhealthySince: trouble && (notReadySince ?? machine.unhealthySince ?? timestamp(new Date())),
    renewsAt:
      renewalOf(
        sighting.etcd?.find(({ name }) => name === machine.nodeName),
        joinedAt,
      ) ?? machine.renewsAt,
    symptom: trouble,
    isGone,
    isObsolete,
    isMarkedForRemoval: node?.metadata.annotations?.[annotations.removeFirst] === 'true',
  };
}

/** A machine that has neither a record of this nor a note on its Node is one of the build. */
function madeAs(
  machine: Machine,
  node: Node | undefined,
  cluster: ProvisionedCluster,
): { version: string; shape: string } {
  const noted = /^(v1\.\d+\.\d+)\/(\w+)$/.exec(
    node?.metadata.annotations?.[annotations.madeAs] ?? '',
  );
  const [running, { version: wanted }] = [kubeletVersionOf(node), cluster.spec];
  const believed =
    machine.version ?? noted?.[1] ?? (minorOf(running) < minorOf(wanted) ? running : wanted);
  return {
    // One that was upgraded by hand must never be replaced by an older one.
    version: isInService(machine) && minorOf(running) > minorOf(believed) ? running : believed,
    shape:
      machine.shape ??
      noted?.[2] ??
      shapeDigestOf(cluster, machine.role, platforms[cluster.spec.provider]),
  };
}

/** Never in the first half of its life, or short certificates would have masters replaced without end. */
function renewalOf(
  member: LiveMember | undefined,
  joinedAt: string | undefined,
): string | undefined {
  const expiresAt = member?.certificateExpiresAt;
  if (!expiresAt || !joinedAt) return undefined;
  return timestamp(
    new Date(Math.max(expiresAt - RENEWAL_LEAD_MS, (Date.parse(joinedAt) + expiresAt) / 2)),
  );
}

/** So that a hub that has lost its status knows which machines are outdated. */
export async function noteOnNodes(
  { client }: Inside,
  machines: readonly ObservedMachine[],
  sighting: Sighting,
): Promise<void> {
  await pLimit(10).map(machines, async (machine) => {
    const node = nodeIn(sighting, machine);
    const note = `${machine.version}/${machine.shape}`;
    if (!node || node.metadata.annotations?.[annotations.madeAs] === note) return;
    await client
      .patch(nodes, node.metadata, { metadata: { annotations: { [annotations.madeAs]: note } } })
      .catch(ignoring(404));
  });
}
