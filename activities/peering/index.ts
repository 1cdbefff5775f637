import type { MemberDependencies } from '../members/dependencies.ts';
import { openClusterActivities } from './clusters.ts';
import { handshakeActivities } from './handshake.ts';
import { identityActivities } from './identities.ts';
import { introductionActivities } from './introductions.ts';
import { renewActivities } from './renews.ts';
import { replicationActivities } from './replication.ts';
import { sliceActivities } from './slices.ts';
import { tenantActivities } from './tenants.ts';
import { unpeeringActivities } from './unpeering.ts';

export function createPeeringActivities(dependencies: MemberDependencies) {
  const all = {
    ...openClusterActivities(dependencies),
    ...introductionActivities(dependencies),
    ...handshakeActivities(dependencies),
    ...unpeeringActivities(dependencies),
    ...tenantActivities(dependencies),
    ...identityActivities(dependencies),
    ...replicationActivities(dependencies),
    ...sliceActivities(dependencies),
    ...renewActivities(dependencies),
  };
  return { local: all, members: all, clouds: all };
}

export type PeeringActivities = ReturnType<typeof createPeeringActivities>;
