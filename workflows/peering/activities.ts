import type { PeeringActivities } from '../../activities/peering/index.ts';
import { localProxy, memberProxy, cloudProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<PeeringActivities['local']>;
export const memberActivity = memberProxy<PeeringActivities['members']>;
export const cloudActivity = cloudProxy<PeeringActivities['clouds']>;

/** A step that makes or withdraws a peer's credential, which on EKS calls AWS. */
export const onProvider = (summary: string, usesIam: boolean) =>
  usesIam ? cloudActivity(summary) : memberActivity(summary);
