import type { Peer } from '../../src/api/peering-settings.ts';
import { throwSuperseded } from '../../src/common/failures.ts';
import { clusterLifecycle } from '../../src/members/cluster/lifecycle.ts';
import { ensureKey } from '../../src/peering/credentials/key-store.ts';
import { unansweredNonces } from '../../src/peering/peers/nonces.ts';
import { settingsOf } from '../../src/peering/peers/site.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { connectToMember, type MemberConnection } from '../members/connect.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { cancellation } from '../runtime/boundary.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { addSignature, fillNonce } from './nonces.ts';
import { prepare } from './preparation.ts';

/** For a Cluster whose `spec.peering` is enabled. */
export function openClusterActivities(dependencies: MemberDependencies) {
  async function enterCluster(precondition: Precondition): Promise<MemberConnection> {
    await getIfCurrent(dependencies.hub, clusterLifecycle, precondition);
    return (
      (await connectToMember(dependencies, precondition.name, cancellation())) ?? throwSuperseded()
    );
  }

  return {
    async prepareCluster(precondition: Precondition): Promise<Peer> {
      const reached = await enterCluster(precondition);
      const peer = await prepare(dependencies.hub, reached);
      if (peer.answeredBy === 'Slipway') {
        await ensureKey(reached.member, settingsOf(reached.cluster));
      }
      return peer;
    },

    async answerNonces(precondition: Precondition): Promise<void> {
      const { cluster, member } = await enterCluster(precondition);
      const { toFill, toSign } = await unansweredNonces(member);
      for (const secret of toFill) await fillNonce(member, secret);
      for (const secret of toSign) await addSignature(member, settingsOf(cluster), secret);
    },
  };
}
