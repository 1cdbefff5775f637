import type { MemberActivities } from '../../activities/members/index.ts';
import { localProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<MemberActivities['local']>;
