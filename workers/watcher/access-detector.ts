import type { ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { accessTasksOf } from '../../src/clusters/access/requests.ts';
import { accessTaskIdOf, type AccessTask } from '../../temporal/access-tasks.ts';
import type { WorkQueue } from '../signals/work-queue.ts';

/** Starts a workflow for each new request for a built cluster's kubeconfig, or for a rotation of its credentials. */
export class AccessDetector {
  readonly #queue: WorkQueue;
  readonly #start: (task: AccessTask) => Promise<void>;

  constructor(queue: WorkQueue, start: (task: AccessTask) => Promise<void>) {
    this.#queue = queue;
    this.#start = start;
  }

  /** When the watcher starts, every cluster is new to it, so no request is missed while it is down. */
  onChange(before: ProvisionedCluster | undefined, after: ProvisionedCluster | undefined): void {
    const known = new Set(before ? accessTasksOf(before).map(accessTaskIdOf) : []);
    for (const task of after ? accessTasksOf(after) : []) {
      const id = accessTaskIdOf(task);
      if (!known.has(id)) this.#queue.add(`start ${id}`, () => this.#start(task));
    }
  }
}
