import type { BackupTask } from '../../temporal/backup-tasks.ts';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { dueBackupWorkOf } from '../../src/clusters/backups/due-work.ts';
import { pendingRequestOf } from '../../src/clusters/backups/requests.ts';
import type { BackupInputs } from '../../src/clusters/backups/status.ts';
import { keyText } from '../../src/kube/objects.ts';
import type { WorkQueue } from '../signals/work-queue.ts';
import type { Cache } from './cache.ts';

/** A start does nothing if a run is just ending, and a run may die. So work that stays due is started again. */
const RESTART_MS = { first: 1000, longest: 60_000 };
/** A timer cannot wait for weeks, and does not follow a clock that is set. */
const LONGEST_WAIT_MS = 3_600_000;

type Objects = Pick<Cache, 'objects'>;

export const backupInputsOf = (cache: Objects, cluster: ProvisionedCluster): BackupInputs => ({
  cluster,
  account: cache.objects(cloudAccounts).get(keyText({ name: cluster.spec.accountName })),
  now: Date.now(),
});

/**
 * Starts a run when a cluster's backup is due or asked for, and when its status must say something new
 * about backups. The times are in status, so a restart delays nothing, and all watchers start the same run.
 */
export class BackupScheduler {
  readonly #cache: Objects;
  readonly #queue: Pick<WorkQueue, 'add' | 'addAfter'>;
  readonly #start: (task: BackupTask) => Promise<void>;

  constructor(
    cache: Objects,
    queue: Pick<WorkQueue, 'add' | 'addAfter'>,
    start: (task: BackupTask) => Promise<void>,
  ) {
    this.#cache = cache;
    this.#queue = queue;
    this.#start = start;
  }

  onCluster({ metadata }: ProvisionedCluster): void {
    const key = keyText(metadata);
    const lane = { fairnessKey: metadata.namespace };
    this.#queue.add(`backups of ${key}`, () => this.#check(key, RESTART_MS.first), lane);
  }

  onAccount(name: string): void {
    for (const cluster of this.#cache.objects(provisionedClusters).values()) {
      if (cluster.spec.accountName === name) this.onCluster(cluster);
    }
  }

  async #check(key: string, restartMs: number): Promise<void> {
    const cluster = this.#cache.objects(provisionedClusters).get(key);
    if (!cluster) return;
    const { namespace, name } = cluster.metadata;
    const inputs = backupInputsOf(this.#cache, cluster);
    const { needsListing, needsReport, changesAt = Infinity } = dueBackupWorkOf(inputs);
    if (needsReport) await this.#start({ workflow: 'reportBackups', namespace, name });
    if (needsListing) {
      const request = pendingRequestOf(cluster);
      await this.#start({ workflow: 'backUpCluster', namespace, name, request });
    }
    const isDue = needsReport || needsListing;
    const waitMs = Math.min(changesAt - inputs.now, isDue ? restartMs : Infinity);
    if (waitMs === Infinity) return;
    const nextRestartMs = isDue ? Math.min(2 * restartMs, RESTART_MS.longest) : RESTART_MS.first;
    this.#queue.addAfter(
      `backups of ${key}`,
      Math.min(waitMs, LONGEST_WAIT_MS),
      () => this.#check(key, nextRestartMs),
      { fairnessKey: namespace },
    );
  }
}
