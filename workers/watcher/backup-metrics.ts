import { Gauge, register } from 'prom-client';
import {
  provisionedClusters,
  type ProvisionedClusterStatus,
} from '../../src/api/provisioned-cluster.ts';
import { isOverdue, statusWithBackups } from '../../src/clusters/backups/status.ts';
import { isBuilt } from '../../src/clusters/provisioned/state.ts';
import { backupInputsOf } from './backup-scheduler.ts';
import type { Cache } from './cache.ts';

const GAUGES: [name: string, help: string, read: (status: ProvisionedClusterStatus) => number][] = [
  [
    'slipway_backup_overdue',
    "1 if the cluster's backup is overdue, and otherwise 0.",
    (status) => Number(isOverdue(status)),
  ],
  [
    'slipway_backup_latest_timestamp_seconds',
    "When the cluster's newest good backup was taken, or 0 if it has none.",
    ({ backups }) => (backups?.latest ? Date.parse(backups.latest.time) / 1000 : 0),
  ],
];

/**
 * Serves gauges for each cluster whose account has backups, until it is disposed of. They go by the
 * clock and not by the stored condition, so they are right while no worker is running too.
 */
export function serveBackupMetrics(cache: Cache): Disposable {
  for (const [name, help, read] of GAUGES) {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames: ['cluster_namespace', 'cluster_name'],
      collect() {
        gauge.reset();
        for (const cluster of cache.objects(provisionedClusters).values()) {
          const { metadata } = cluster;
          if (!isBuilt(cluster) || metadata.deletionTimestamp) continue;
          const status = statusWithBackups(backupInputsOf(cache, cluster));
          if (status.backups) gauge.labels(metadata.namespace, metadata.name).set(read(status));
        }
      },
    });
  }
  return { [Symbol.dispose]: () => GAUGES.forEach(([name]) => register.removeSingleMetric(name)) };
}
