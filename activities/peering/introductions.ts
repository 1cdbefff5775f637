// The start of a Peering: who the two clusters are, and a nonce signed by the consumer.
import type { KeyObject } from 'node:crypto';
import { clusters, stateOf } from '../../src/api/cluster.ts';
import {
  annotationOf,
  liqoLabels,
  liqoNames,
  peeringMarks,
  peerOf,
} from '../../src/api/liqo-names.ts';
import type { Peer } from '../../src/api/peering-settings.ts';
import { peerings, type Peering } from '../../src/api/peering.ts';
import type { Report } from '../../src/api/status.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
import { formatList } from '../../src/common/text.ts';
import { waitFor } from '../../src/common/wait.ts';
import { namespaces, secretData, secrets, type Secret } from '../../src/kube/builtin.ts';
import { keyText } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { addressFault, withScheme } from '../../src/peering/credentials/addresses.ts';
import { ensureKey, readKey } from '../../src/peering/credentials/key-store.ts';
import {
  decodePublicKey,
  fingerprintOf,
  isNonce,
  typeOfKey,
} from '../../src/peering/credentials/keys.ts';
import { bytesOf } from '../../src/peering/credentials/proof.ts';
import { isMadeBy, markOfPeering } from '../../src/peering/lifecycles/peering-progress.ts';
import { peeringLifecycle, type Role } from '../../src/peering/lifecycles/peering.ts';
import { noncesOf, tenantNamespacesOf, tenantOf } from '../../src/peering/peers/lookups.ts';
import { nonceIn } from '../../src/peering/peers/nonces.ts';
import { settingsOf } from '../../src/peering/peers/site.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { connectToMember } from '../members/connect.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { cancellation } from '../runtime/boundary.ts';
import { writeReport } from '../runtime/lifecycle.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { addSignature, fillNonce } from './nonces.ts';
import { prepare } from './preparation.ts';
import { enterPair, type Party } from './step.ts';

export interface Introduction extends Peer {
  /** Only of the consumer. */
  keyFingerprint?: string;
}

const SHAKING_HANDS: Report = {
  state: 'Progressing',
  reason: 'Handshaking',
  message: 'Shaking hands',
};
const LIQO_PATIENCE_MS = 20_000;

export const introductionActivities = (dependencies: MemberDependencies) => ({
  async preparePeer(precondition: Precondition, role: Role): Promise<Introduction> {
    const peering = await getIfCurrent(dependencies.hub, peeringLifecycle, precondition);
    const { spec } = peering;
    const fault = addressFault({
      server: spec.apiServer && withScheme(spec.apiServer),
      proxyURL: spec.proxyURL,
    });
    if (fault) throw new Stalled('InvalidAddress', `spec.${fault}`);
    const reached =
      (await connectToMember(dependencies, spec[role], cancellation())) ?? throwSuperseded();
    const peer = await prepare(dependencies.hub, reached);
    if (role === 'consumer') {
      const key = await consumerKey(peering, {
        ...peer,
        name: spec.consumer,
        member: reached.member,
        settings: settingsOf(reached.cluster),
      });
      return { ...peer, keyFingerprint: fingerprintOf(key) };
    }
    const overrides = (['apiServer', 'caData', 'certificateLifetimeSeconds'] as const).filter(
      (field) => spec[field],
    );
    if (peer.answeredBy === 'Slipway' && !reached.cluster.status?.peering) {
      // Keeps it watched, so that its Tenant can be drained even if this Peering is abandoned.
      await dependencies.hub.patch(
        clusters,
        reached.cluster.metadata,
        {
          metadata: { resourceVersion: reached.cluster.metadata.resourceVersion },
          status: { state: stateOf(reached.cluster), peering: peer },
        },
        'status',
      );
    }
    if (peer.answeredBy === 'Slipway' || overrides.length === 0) return peer;
    throw new Stalled(
      'AnsweredByLiqo',
      `Cluster ${spec.provider} runs Liqo, which decides what goes into a credential; take out spec.${overrides.join(', spec.')}, and configure Liqo`,
    );
  },

  /** Unpeering works from this record, so nothing is made before it is written. */
  async recordPeers(
    precondition: Precondition,
    { keyFingerprint, ...consumer }: Introduction,
    provider: Peer,
  ): Promise<void> {
    const { hub } = dependencies;
    if (consumer.clusterID === provider.clusterID) {
      throw new Stalled(
        'InvalidClusterID',
        `Both clusters have the ID ${consumer.clusterID}; name two clusters, or give one another spec.peering.clusterID before it first peers`,
      );
    }
    const { after } = await updateStatus(
      hub,
      peerings,
      () => getIfCurrent(hub, peeringLifecycle, precondition),
      ({ status }) => {
        const now = [consumer.clusterID, provider.clusterID, keyFingerprint].join();
        if (
          status?.consumer &&
          [status.consumer.clusterID, status.provider?.clusterID, status.keyFingerprint].join() !==
            now
        ) {
          throw new Stalled(
            'PeerChanged',
            "A cluster's ID or the consumer's key is not the one of the handshake; restore it, or delete this Peering and apply it again",
          );
        }
        return { ...status, consumer, provider, keyFingerprint };
      },
    );
    if (
      after.status?.observedInputs !== precondition.inputsDigest &&
      lastReportOf(peeringLifecycle, after)?.state !== 'Ready'
    ) {
      await writeReport(hub, peeringLifecycle, precondition, SHAKING_HANDS);
    }
  },

  /** A nonce stays as long as its Tenant, and one that an earlier peering left is replaced. */
  async offerNonce(precondition: Precondition): Promise<void> {
    const { peering, consumer, provider } = await enterPair(dependencies, precondition);
    const { member } = provider;
    const [namespace, tenant] = await Promise.all([
      ensureTenantNamespace(provider, consumer.id),
      tenantOf(member, consumer.id),
    ]);
    if (tenant?.metadata.deletionTimestamp) {
      throw new Error(`Tenant ${keyText(tenant.metadata)} is still being deleted`);
    }
    const tenantKey = decodePublicKey(bytesOf(tenant?.spec?.publicKey));
    if (
      tenant &&
      !isMadeBy(peering, tenant) &&
      (!tenantKey || fingerprintOf(tenantKey) !== peering.status?.keyFingerprint)
    ) {
      throw new Stalled(
        'TenantExists',
        `Cluster ${provider.name} has Tenant ${keyText(tenant.metadata)} for the ID ${consumer.id}, without this consumer's key; delete it, then run "slipway retry"`,
      );
    }
    const secret = await soleSecret(
      provider,
      await noncesOf(member, liqoLabels.nonce, namespace, consumer.id),
      {
        isFit: (nonce) =>
          tenant !== undefined ||
          (isMadeBy(peering, nonce) && !annotationOf(nonce, peeringMarks.usedBy)),
        otherwise: {
          metadata: {
            namespace,
            name: liqoNames.nonce,
            labels: {
              [liqoLabels.nonce]: 'true',
              [liqoLabels.peer]: consumer.id,
              ...markOfPeering(peering),
            },
          },
        },
      },
    );
    if (nonceIn(secret)) return;
    if (provider.answeredBy === 'Slipway') await fillNonce(member, secret);
    await untilFilled(provider, secret, 'nonce');
  },

  async signOfferedNonce(precondition: Precondition): Promise<void> {
    const { peering, consumer, provider } = await enterPair(dependencies, precondition);
    const [namespace, home] = await Promise.all([
      ensureTenantNamespace(consumer, provider.id),
      ensureTenantNamespace(provider, consumer.id),
    ]);
    const [[offered], received] = await Promise.all([
      noncesOf(provider.member, liqoLabels.nonce, home, consumer.id),
      noncesOf(consumer.member, liqoLabels.signedNonce, namespace, provider.id),
    ]);
    const nonce = nonceIn(offered) || throwSuperseded();
    if (!isNonce(nonce)) {
      throw new Stalled(
        'InvalidNonce',
        `Cluster ${provider.name} offers something that is not a nonce in namespace ${home}; delete that Secret, then run "slipway retry"`,
      );
    }
    const secret = await soleSecret(consumer, received, {
      isFit: (signed) => nonceIn(signed) === nonce && isMadeBy(peering, signed),
      otherwise: {
        metadata: {
          namespace,
          name: liqoNames.signedNonce,
          labels: {
            [liqoLabels.signedNonce]: 'true',
            [liqoLabels.peer]: provider.id,
            ...markOfPeering(peering),
          },
          annotations: keyTypeMark(peering),
        },
        data: secretData({ nonce }),
      },
    });
    if (secret.data?.signedNonce) return;
    if (consumer.answeredBy === 'Slipway') {
      await addSignature(consumer.member, consumer.settings, secret);
    }
    await untilFilled(consumer, secret, 'signedNonce');
  },
});

export const keyTypeMark = ({ spec: { keyType } }: Peering): Record<string, string> | undefined =>
  keyType && { [peeringMarks.keyType]: keyType };

export async function consumerKey(
  { spec: { keyType } }: Peering,
  { name, answeredBy, member, settings }: Omit<Party, 'id'>,
): Promise<KeyObject> {
  if (answeredBy === 'Slipway') return ensureKey(member, settings, keyType);
  const key = await readKey(member, settings);
  if (!key) {
    throw new Error(`Liqo has not made its key in namespace ${settings.namespace} of ${name}`);
  }
  if (!keyType || keyType === typeOfKey(key)) return key;
  throw new Stalled(
    'AnsweredByLiqo',
    `Cluster ${name} runs Liqo, whose one key is ${typeOfKey(key)}; apply the Peering without spec.keyType`,
  );
}

export async function ensureTenantNamespace(
  { name: cluster, member }: Party,
  peer: string,
): Promise<string> {
  const homes = await tenantNamespacesOf(member, peer);
  if (homes.length > 1) {
    throw new Stalled(
      'Ambiguous',
      `In Cluster ${cluster}, namespaces ${formatList(homes.map(({ metadata }) => metadata.name))} are all labelled for ${peer}; take the labels off all but one, then run "slipway retry"`,
    );
  }
  const name = homes[0]?.metadata.name ?? liqoNames.tenantNamespace(peer);
  const home = homes[0] ?? (await member.get(namespaces, { name }));
  if (home?.metadata.deletionTimestamp) {
    throw new Error(`namespace ${name} of ${cluster} is still being deleted`);
  }
  if ((peerOf(home) ?? peer) !== peer) {
    throw new Stalled(
      'NameTaken',
      `In Cluster ${cluster}, namespace ${name} is labelled for ${peerOf(home)}; label another for ${peer}, then run "slipway retry"`,
    );
  }
  if (!homes[0]) {
    await member.apply(namespaces, {
      metadata: { name, labels: { [liqoLabels.tenantNamespace]: 'true', [liqoLabels.peer]: peer } },
    });
  }
  return name;
}

async function soleSecret(
  { member }: Party,
  found: Secret[],
  { isFit, otherwise }: { isFit: (secret: Secret) => boolean; otherwise: Secret },
): Promise<Secret> {
  const kept = found.find(isFit);
  for (const secret of found) {
    if (secret !== kept) await member.delete(secrets, secret.metadata);
  }
  return kept ?? member.create(secrets, otherwise);
}

async function untilFilled(
  { name, member, answeredBy }: Party,
  { metadata }: Secret,
  key: string,
): Promise<void> {
  await waitFor(async () => (await member.get(secrets, metadata))?.data?.[key], {
    timeoutMs: answeredBy === 'Liqo' ? LIQO_PATIENCE_MS : 0,
    signal: cancellation(),
    onTimeout: () =>
      new Error(
        `${answeredBy} has not filled in "${key}" of Secret ${keyText(metadata)} in ${name}; check that its controller runs`,
      ),
  });
}
