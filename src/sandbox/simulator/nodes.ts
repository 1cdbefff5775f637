import { timestamp } from '../../domain/status.ts';
import { nodes, type Node } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';

export interface SimulatedNode {
  name: string;
  providerID?: string;
  isMaster?: boolean;
  address?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export const MASTER_LABEL = 'node-role.kubernetes.io/control-plane';

/** Registers a Ready node, as its kubelet would. */
export async function addNode(
  cluster: KubeClient,
  { name, providerID, isMaster, address, labels, annotations }: SimulatedNode,
): Promise<void> {
  const kubeletVersion = await cluster.version();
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
      spec: { providerID },
      status: {
        nodeInfo: { kubeletVersion } as NonNullable<Node['status']>['nodeInfo'],
        addresses: address ? [{ type: 'InternalIP', address }] : undefined,
        capacity: { cpu: '4', memory: '16Gi', pods: '110', 'ephemeral-storage': '100Gi' },
        allocatable: { cpu: '3900m', memory: '15Gi', pods: '110', 'ephemeral-storage': '90Gi' },
        conditions: [
          {
            type: 'Ready',
            status: 'True',
            reason: 'KubeletReady',
            lastTransitionTime: timestamp(new Date()),
          },
        ],
      },
    })
    .catch(ignoring(409));
}
