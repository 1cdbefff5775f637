import type { Client } from '@temporalio/client';
import { startOnce } from './start-once.ts';

/**
 * One request that concerns the credentials of a built cluster. It has a workflow of its own, because it
 * must neither wait for the cluster's workflow, which may upgrade for hours, nor interrupt it.
 */
export interface AccessTask {
  workflow: 'rotateCredentials' | 'sendKubeconfig';
  /** The ProvisionedCluster's namespace and name. */
  namespace: string;
  name: string;
  /** The annotation that asks for the kubeconfig, or a digest of the requests for a rotation. */
  request: string;
}

export const accessTaskIdOf = ({ workflow, namespace, name, request }: AccessTask): string =>
  [workflow.toLowerCase(), namespace, name, request.split('/').at(-1)].join('/');

/** Does nothing if the task is already running. */
export const startAccessTask = (temporal: Client, task: AccessTask): Promise<void> =>
  startOnce(temporal, task.workflow, {
    workflowId: accessTaskIdOf(task),
    // Someone is waiting for it, and each cluster has few such requests.
    priority: { fairnessKey: task.namespace, priorityKey: 2 },
    args: [task],
  });
