import type { Peer } from '../../src/api/peering-settings.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { memberActivity } from './activities.ts';

/** The last step of the Cluster workflow, for a member whose `spec.peering.enabled` is true. */
export async function prepareForPeering(precondition: Precondition<'Cluster'>): Promise<Peer> {
  const peer = await memberActivity('Prepare the cluster for peering').prepareCluster(precondition);
  if (peer.answeredBy === 'Slipway') {
    await memberActivity('Fill in and sign nonces').answerNonces(precondition);
  }
  return peer;
}
