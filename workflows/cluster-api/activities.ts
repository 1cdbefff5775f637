import type { ClusterApiActivities } from '../../activities/cluster-api/index.ts';
import { localProxy, cloudProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<ClusterApiActivities['local']>;
export const cloudActivity = cloudProxy<ClusterApiActivities['clouds']>;

/** A call to Harvester. Cluster API expects its provider to outlast any outage, so it is retried without end. */
export const harvesterActivity = (summary: string) => cloudActivity(summary, Infinity);
