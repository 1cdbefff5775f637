import type { DeliveryActivities } from '../../activities/delivery/index.ts';
import { localProxy, memberProxy, sourceProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<DeliveryActivities['local']>;
export const memberActivity = memberProxy<DeliveryActivities['members']>;
export const sourceActivity = sourceProxy<DeliveryActivities['members']>;
