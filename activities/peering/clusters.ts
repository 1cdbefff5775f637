import type { Peer } from '../../src/api/peering-settings.ts';
import { superseded } from '../../src/domain/failures.ts';
import { clusterLifecycle } from '../../src/lifecycles/cluster.ts';
import { ensureKey } from '../../src/peering/key-store.ts';
import { unansweredNonces } from '../../src/peering/nonces.ts';
import { settingsOf } from '../../src/peering/site.ts';
import type { Ticket } from '../../temporal/contract.ts';
import { cancellation } from '../boundary.ts';
import type { Dependencies } from '../dependencies.ts';
import { reach, type Reached } from '../hub/homes.ts';
import { standing } from '../hub/standing.ts';
import { addSignature, fillNonce } from './nonces.ts';
import { prepare } from './preparation.ts';

/** For a Cluster whose `spec.peering` is enabled. */
export function openClusterActivities(dependencies: Dependencies) {
  async function enterCluster(ticket: Ticket): Promise<Reached> {
    await standing(dependencies.hub, clusterLifecycle, ticket);
    return (await reach(dependencies, ticket.name, cancellation())) ?? superseded();
  }

  return {
    async prepareCluster(ticket: Ticket): Promise<Peer> {
      const reached = await enterCluster(ticket);
      const peer = await prepare(dependencies.hub, reached);
      if (peer.answeredBy === 'Slipway') {
        await ensureKey(reached.member, settingsOf(reached.cluster));
      }
      return peer;
    },

    async answerNonces(ticket: Ticket): Promise<void> {
      const { cluster, member } = await enterCluster(ticket);
      const { toFill, toSign } = await unansweredNonces(member);
      for (const secret of toFill) await fillNonce(member, secret);
      for (const secret of toSign) await addSignature(member, settingsOf(cluster), secret);
    },
  };
}
