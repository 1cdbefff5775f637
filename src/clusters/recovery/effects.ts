// What a restore would destroy, in the words that its Approval shows.
import { Duration } from 'luxon';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Recovery, RestoreRequest } from '../../api/recovery.ts';
import { digest } from '../../common/digest.ts';
import { countOf, formatList } from '../../common/text.ts';
import { inService } from '../maintenance/machines.ts';
import { mustGoFirst } from './plan.ts';

const MOST_NAMES = 50;

export interface RestoreQuestion {
  cluster: ProvisionedCluster;
  /** The value of the annotation. */
  request: string;
  snapshot: Recovery['snapshot'];
  /** The result of `restoredVersionOf`. */
  version: string;
  /** Whether the cluster's API server answers. */
  isReachable: boolean;
  /** In milliseconds since the epoch. */
  now: number;
}

export function effectsOf(question: RestoreQuestion): NonNullable<RestoreRequest['effects']> {
  const { cluster, request, snapshot, version, isReachable } = question;
  const { metadata, spec, status: { machines = [] } = {} } = cluster;
  const masters = machines.filter(({ role }) => role === 'master').map(({ name }) => name);
  const workers = inService(machines, 'worker');
  const replaced = workers
    .filter(
      (worker) =>
        mustGoFirst(worker, version) ||
        Date.parse(worker.joinedAt ?? snapshot.time) > Date.parse(snapshot.time),
    )
    .map(({ name }) => name);
  // Their entries were rebuilt from the platform, which does not tell when they joined.
  const uncertain = workers
    .filter(({ name, joinedAt }) => !joinedAt && !replaced.includes(name))
    .map(({ name }) => name);
  const loss = describeLoss(question);
  const lines = [
    `Snapshot: ${snapshot.id}, taken at ${snapshot.time} on ${snapshot.version}.`,
    `Lost: ${loss}. Objects created since then vanish, and objects deleted since then come back.`,
    isReachable
      ? 'The cluster still answers. It will be down until the restore ends.'
      : "The cluster's API server does not answer.",
    `Masters that are destroyed, with their disks: ${formatList(masters, MOST_NAMES) || 'none are left'}.`,
    replaced.length > 0 &&
      `Workers that are destroyed without a drain and replaced, because they are newer than the snapshot: ${formatList(replaced, MOST_NAMES)}.`,
    uncertain.length > 0 &&
      `Workers of unknown age, which are destroyed without a drain and replaced if the snapshot lacks them: ${formatList(uncertain, MOST_NAMES)}.`,
    `Workers that stay: ${workers.length - replaced.length - uncertain.length}. Their Pods may be restarted.`,
    version !== spec.version && `spec.version goes from ${spec.version} to ${version}.`,
    'Data in volumes is not restored. A volume or load balancer that was made since the snapshot stays on the platform, and the cluster no longer knows of it.',
  ];
  return {
    // An approval is void if the cluster has come back since, or would lose other machines than were shown.
    change: digest([
      metadata.uid,
      request,
      snapshot.id,
      version,
      spec.version,
      isReachable,
      masters,
      replaced,
      uncertain,
    ]),
    summary: `restore ${isReachable ? 'the running ' : ''}cluster ${metadata.name} from snapshot ${snapshot.id}, losing ${loss}, and replace ${uncertain.length > 0 ? 'up to ' : ''}${countOf(masters.length + replaced.length + uncertain.length, 'machine')}`,
    details: lines.filter(Boolean).join('\n'),
    version,
  };
}

function describeLoss({ cluster, snapshot, isReachable, now }: RestoreQuestion): string {
  const downSince = isReachable ? undefined : cluster.status?.outage?.unreachableSince;
  const until = downSince ? Date.parse(downSince) : now;
  const minutes = Math.max(Math.ceil((until - Date.parse(snapshot.time)) / 60_000), 1);
  const span = Duration.fromObject({ minutes }, { locale: 'en' })
    .shiftTo('days', 'hours', 'minutes')
    .removeZeros()
    .toHuman();
  return `every change since ${snapshot.time} (${span} until ${downSince ? 'the outage' : 'this request'})`;
}
