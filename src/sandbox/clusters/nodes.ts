import { timestamp } from '../../api/status.ts';
import { UNINITIALIZED_TAINT } from '../../clusters/maintenance/node-health.ts';
import { nodes, pods, type Node } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import type { Taint } from '../../kube/taints.ts';
import { KUBELET_ADDRESS_TYPE } from '../confinement/settings.ts';

export interface SimulatedNode {
  name: string;
  providerID?: string;
  isMaster?: boolean;
  address?: string;
  /** The kubelet's version. The default is the API server's version. */
  version?: string;
  /** The kubelet's port on 127.0.0.1. */
  kubeletPort?: number;
  /** Whether the Node is tainted until a cloud controller initializes it. */
  isUninitialized?: boolean;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  taints?: Taint[];
}

export const MASTER_LABEL = 'node-role.kubernetes.io/control-plane';

const readiness = (isUp: boolean) => [
  {
    type: 'Ready',
    status: isUp ? 'True' : 'Unknown',
    reason: isUp ? 'KubeletReady' : 'NodeStatusUnknown',
    lastTransitionTime: timestamp(new Date()),
  },
];

/** Marks a Node and its Pods as the node controller does when a kubelet goes silent, or as the kubelet does when it is back. */
export async function setNodeUp(cluster: KubeClient, name: string, isUp: boolean): Promise<void> {
  const patch = { status: { conditions: readiness(isUp) } };
  await cluster.patch(nodes, { name }, patch, 'status').catch(ignoring(404));
  for (const { metadata } of await cluster.list(pods, { fieldSelector: `spec.nodeName=${name}` })) {
    await cluster.patch(pods, metadata, patch, 'status').catch(ignoring(404));
  }
}

/** Registers a Ready node, as its kubelet would. */
export async function addNode(
  cluster: KubeClient,
  {
    name,
    providerID,
    isMaster,
    address,
    version,
    kubeletPort,
    isUninitialized,
    labels,
    annotations,
    taints = [],
  }: SimulatedNode,
): Promise<void> {
  const kubeletVersion = version ?? (await cluster.version());
  await cluster
    .create(nodes, {
      metadata: {
        name,
        annotations,
        labels: {
          'kubernetes.io/hostname': name,
          'kubernetes.io/os': 'linux',
          ...labels,
          ...(isMaster && { [MASTER_LABEL]: '' }),
        },
      },
      spec: {
        providerID,
        taints: isUninitialized
          ? [...taints, { key: UNINITIALIZED_TAINT, value: 'true', effect: 'NoSchedule' }]
          : taints,
      },
      status: {
        nodeInfo: { kubeletVersion } as NonNullable<Node['status']>['nodeInfo'],
        images: [{ names: ['example.invalid/pause:1'] }],
        addresses: [
          ...(address ? [{ type: 'InternalIP', address }] : []),
          ...(kubeletPort ? [{ type: KUBELET_ADDRESS_TYPE, address: '127.0.0.1' }] : []),
        ],
        daemonEndpoints: kubeletPort ? { kubeletEndpoint: { Port: kubeletPort } } : undefined,
        capacity: { cpu: '4', memory: '16Gi', pods: '110', 'ephemeral-storage': '100Gi' },
        allocatable: { cpu: '3900m', memory: '15Gi', pods: '110', 'ephemeral-storage': '90Gi' },
        conditions: readiness(true),
      },
    })
    .catch(ignoring(409));
}
