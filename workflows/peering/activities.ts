import type { PeeringActivities } from '../../activities/peering/index.ts';
import { localProxy, memberProxy, cloudProxy } from '../runtime/activity-proxies.ts';

export const localActivity = localProxy<PeeringActivities['local']>;
export const memberActivity = memberProxy<PeeringActivities['members']>;
const cloudActivity = cloudProxy<PeeringActivities['clouds']>;

/** For a step that issues or withdraws a credential. On an EKS provider, such a step calls AWS. */
export const credentialActivity = (
  summary: string,
  usesIam: boolean,
): PeeringActivities['clouds'] => (usesIam ? cloudActivity(summary) : memberActivity(summary));
