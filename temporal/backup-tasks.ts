import type { Client } from '@temporalio/client';
import { startOnce } from './start-once.ts';

/**
 * Work on the backups of one built cluster. It has workflows of its own, because the cluster's workflow
 * may upgrade for hours, or be stalled.
 */
export interface BackupTask {
  /** There are two, so that a backup that hangs cannot keep the cluster from being reported as overdue. */
  workflow: 'backUpCluster' | 'reportBackups';
  /** The ProvisionedCluster's namespace and name. */
  namespace: string;
  name: string;
  /** A digest of the request for a backup, if one is waiting for its answer. */
  request?: string;
}

const backupTaskIdOf = ({ workflow, namespace, name }: BackupTask): string =>
  [workflow.toLowerCase(), namespace, name].join('/');

/** Does nothing if the task is already running. */
export const startBackupTask = (temporal: Client, task: BackupTask): Promise<void> =>
  startOnce(temporal, task.workflow, {
    workflowId: backupTaskIdOf(task),
    priority: { fairnessKey: task.namespace, priorityKey: task.request ? 2 : 3 },
    args: [task],
  });
