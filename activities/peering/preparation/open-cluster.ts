import type { Peer } from '../../../src/api/peering-settings.ts';
import { clusterLifecycle } from '../../../src/members/cluster/lifecycle.ts';
import { ensureKey } from '../../../src/peering/credentials/key-store.ts';
import { listUnansweredNonces } from '../../../src/peering/peers/nonces.ts';
import { peeringSettingsOf } from '../../../src/peering/peers/scope.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberConnection } from '../../members/connect.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { connectToPeer } from '../common/context.ts';
import { addSignature, fillNonce } from './nonces.ts';
import { prepareMember } from './prepare-member.ts';

/** The steps that the Cluster workflow runs when `spec.peering.enabled` is true. */
export function openClusterActivities(dependencies: MemberDependencies) {
  async function connect(precondition: Precondition<'Cluster'>): Promise<MemberConnection> {
    await getIfCurrent(dependencies.hub, clusterLifecycle, precondition);
    return connectToPeer(dependencies, precondition.name);
  }

  return {
    async prepareCluster(precondition: Precondition<'Cluster'>): Promise<Peer> {
      const connection = await connect(precondition);
      const peer = await prepareMember(dependencies.hub, connection);
      if (peer.answeredBy === 'Slipway') {
        await ensureKey(connection.member, peeringSettingsOf(connection.cluster));
      }
      return peer;
    },

    async answerNonces(precondition: Precondition<'Cluster'>): Promise<void> {
      const { cluster, member } = await connect(precondition);
      const { toFill, toSign } = await listUnansweredNonces(member);
      for (const secret of toFill) await fillNonce(member, secret);
      for (const secret of toSign) await addSignature(member, peeringSettingsOf(cluster), secret);
    },
  };
}
