import type { ClusterActivities } from '../../activities/clusters/index.ts';
import { localProxy, cloudProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<ClusterActivities['local']>;
export const cloudActivity = cloudProxy<ClusterActivities['clouds']>;
