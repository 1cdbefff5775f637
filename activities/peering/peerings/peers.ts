// The first steps of a Peering: it prepares both clusters, and records who they are.
import { clusters, stateOf, type Cluster } from '../../../src/api/cluster.ts';
import type { Peer } from '../../../src/api/peering-settings.ts';
import { peerings, type Peering } from '../../../src/api/peering.ts';
import type { Report } from '../../../src/api/status.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import { keyFingerprintOf } from '../../../src/peering/credentials/keys.ts';
import {
  findAddressProblem,
  findOverrideProblem,
  findPeerRecordProblem,
  whyUnavailable,
  type PeerRecord,
} from '../../../src/peering/peerings/checks.ts';
import { peeringLifecycle } from '../../../src/peering/peerings/lifecycle.ts';
import { peeringSettingsOf } from '../../../src/peering/peers/scope.ts';
import { lastReportOf } from '../../../src/runtime/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { writeReport } from '../../runtime/report.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { connectToPeer } from '../common/context.ts';
import { stallOn } from '../common/problems.ts';
import { prepareMember } from '../preparation/prepare-member.ts';
import { ensureConsumerKey } from './consumer-key.ts';

const HANDSHAKING: Report = {
  state: 'Progressing',
  reason: 'Handshaking',
  message: 'The handshake is in progress',
};

export function peerPreparationActivities(dependencies: MemberDependencies) {
  const { hub } = dependencies;

  async function fetchValidPeering(precondition: Precondition<'Peering'>): Promise<Peering> {
    const peering = await getIfCurrent(hub, peeringLifecycle, precondition);
    stallOn(findAddressProblem(peering));
    return peering;
  }

  return {
    async prepareConsumer(
      precondition: Precondition<'Peering'>,
    ): Promise<Omit<PeerRecord, 'provider'>> {
      const peering = await fetchValidPeering(precondition);
      const name = peering.spec.consumer;
      const { cluster, member } = await connectToPeer(dependencies, name);
      const consumer = await prepareMember(hub, { cluster, member });
      const key = await ensureConsumerKey(peering, {
        ...consumer,
        name,
        member,
        settings: peeringSettingsOf(cluster),
      });
      return { consumer, keyFingerprint: keyFingerprintOf(key) };
    },

    async prepareProvider(precondition: Precondition<'Peering'>): Promise<Peer> {
      const peering = await fetchValidPeering(precondition);
      const connection = await connectToPeer(dependencies, peering.spec.provider);
      const provider = await prepareMember(hub, connection);
      stallOn(findOverrideProblem(peering, provider));
      if (provider.answeredBy === 'Slipway') await keepWatched(hub, connection.cluster, provider);
      return provider;
    },
  };
}

/** The watcher watches every Cluster that has `status.peering`, so a Tenant can be drained even after its Peering is gone. */
async function keepWatched(hub: KubeClient, cluster: Cluster, peer: Peer): Promise<void> {
  if (cluster.status?.peering) return;
  const patch = {
    metadata: { resourceVersion: cluster.metadata.resourceVersion },
    status: { state: stateOf(cluster), peering: peer },
  };
  await hub.patch(clusters, cluster.metadata, patch, 'status');
}

/** These steps talk only to the hub. */
export const peerRecordActivities = ({ hub }: MemberDependencies) => ({
  /** The message for a cluster that the inputs show as unavailable. */
  async explainUnavailable(name: string): Promise<string> {
    return whyUnavailable(name, await hub.get(clusters, { name })) ?? throwSuperseded();
  },

  /** Unpeering works from this record, so nothing is created for the handshake before it is written. */
  async recordPeers(precondition: Precondition<'Peering'>, record: PeerRecord): Promise<void> {
    const { after } = await updateStatus(
      hub,
      peerings,
      () => getIfCurrent(hub, peeringLifecycle, precondition),
      (peering) => {
        stallOn(findPeerRecordProblem(peering, record));
        return { ...peering.status, ...record };
      },
    );
    // A Peering that is Ready, or is only checking again, keeps its status until the run has a result.
    const hasNewInputs = after.status?.observedInputs !== precondition.inputsDigest;
    if (hasNewInputs && lastReportOf(peeringLifecycle, after)?.state !== 'Ready') {
      await writeReport(hub, peeringLifecycle, precondition, HANDSHAKING);
    }
  },

  /** Undefined if the handshake never began, in which case there is nothing to remove. */
  async readRecordedConsumer(precondition: Precondition<'Peering'>): Promise<Peer | undefined> {
    return (await getIfCurrent(hub, peeringLifecycle, precondition)).status?.consumer;
  },
});
