// The provider offers a nonce, and the consumer signs it.
import { annotationOf, liqoLabels, liqoNames, peeringMarks } from '../../../src/api/liqo-names.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { secretData, secrets, type Secret } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { isNonce } from '../../../src/peering/credentials/keys.ts';
import { findTakeoverProblem } from '../../../src/peering/peerings/checks.ts';
import {
  isCreatedBy,
  keyTypeAnnotationOf,
  ownerLabelOf,
} from '../../../src/peering/peerings/marks.ts';
import { fetchTenant, listNonceSecrets } from '../../../src/peering/peers/lookups.ts';
import { nonceOf } from '../../../src/peering/peers/nonces.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { stallOn } from '../common/problems.ts';
import { addSignature, fillNonce } from '../preparation/nonces.ts';
import { loadPeeringContext, type PeerConnection } from './context.ts';
import { ensureTenantNamespace } from './tenant-namespace.ts';

const LIQO_TIMEOUT_MS = 20_000;

export const nonceExchangeActivities = (dependencies: MemberDependencies) => ({
  /** A nonce is kept as long as its Tenant exists. A nonce that an earlier peering left behind is replaced. */
  async offerNonce(precondition: Precondition<'Peering'>): Promise<void> {
    const { peering, consumer, provider } = await loadPeeringContext(dependencies, precondition);
    const { member } = provider;
    const [namespace, tenant] = await Promise.all([
      ensureTenantNamespace(provider, consumer.clusterID),
      fetchTenant(member, consumer.clusterID),
    ]);
    if (tenant?.metadata.deletionTimestamp) {
      throw new Error(`Tenant ${keyText(tenant.metadata)} is still being deleted`);
    }
    if (tenant) stallOn(findTakeoverProblem(peering, tenant));

    const existing = await listNonceSecrets(member, liqoLabels.nonce, {
      namespace,
      peer: consumer.clusterID,
    });
    const secret = await ensureSingleSecret(member, existing, {
      isReusable: (nonce) =>
        tenant !== undefined ||
        (isCreatedBy(peering, nonce) && !annotationOf(nonce, peeringMarks.usedBy)),
      replacement: {
        metadata: {
          namespace,
          name: liqoNames.nonce,
          labels: {
            [liqoLabels.nonce]: 'true',
            [liqoLabels.peer]: consumer.clusterID,
            ...ownerLabelOf(peering),
          },
        },
      },
    });
    if (nonceOf(secret)) return;
    if (provider.answeredBy === 'Slipway') await fillNonce(member, secret);
    await waitUntilFilled(provider, secret, 'nonce');
  },

  async signOfferedNonce(precondition: Precondition<'Peering'>): Promise<void> {
    const { peering, consumer, provider } = await loadPeeringContext(dependencies, precondition);
    const [onConsumer, onProvider] = await Promise.all([
      ensureTenantNamespace(consumer, provider.clusterID),
      ensureTenantNamespace(provider, consumer.clusterID),
    ]);
    const [[offered], existing] = await Promise.all([
      listNonceSecrets(provider.member, liqoLabels.nonce, {
        namespace: onProvider,
        peer: consumer.clusterID,
      }),
      listNonceSecrets(consumer.member, liqoLabels.signedNonce, {
        namespace: onConsumer,
        peer: provider.clusterID,
      }),
    ]);
    const nonce = nonceOf(offered) ?? throwSuperseded();
    if (!isNonce(nonce)) {
      throw new Stalled(
        'InvalidNonce',
        `The nonce Secret in namespace ${onProvider} of Cluster ${provider.name} does not hold a nonce; delete that Secret, then run "slipway retry"`,
      );
    }
    const secret = await ensureSingleSecret(consumer.member, existing, {
      isReusable: (signed) => nonceOf(signed) === nonce && isCreatedBy(peering, signed),
      replacement: {
        metadata: {
          namespace: onConsumer,
          name: liqoNames.signedNonce,
          labels: {
            [liqoLabels.signedNonce]: 'true',
            [liqoLabels.peer]: provider.clusterID,
            ...ownerLabelOf(peering),
          },
          annotations: keyTypeAnnotationOf(peering),
        },
        data: secretData({ nonce }),
      },
    });
    if (secret.data?.signedNonce) return;
    if (consumer.answeredBy === 'Slipway') {
      await addSignature(consumer.member, consumer.settings, secret);
    }
    await waitUntilFilled(consumer, secret, 'signedNonce');
  },
});

/** Keeps the first reusable Secret and deletes the others. If none is reusable, creates the replacement. */
async function ensureSingleSecret(
  member: KubeClient,
  existing: Secret[],
  { isReusable, replacement }: { isReusable: (secret: Secret) => boolean; replacement: Secret },
): Promise<Secret> {
  const kept = existing.find(isReusable);
  for (const secret of existing) {
    if (secret !== kept) await member.delete(secrets, secret.metadata);
  }
  return kept ?? member.create(secrets, replacement);
}

async function waitUntilFilled(
  { name, member, answeredBy }: PeerConnection,
  { metadata }: Secret,
  key: string,
): Promise<void> {
  await waitFor(async () => (await member.get(secrets, metadata))?.data?.[key], {
    // Where Slipway answers, the caller has just written the value.
    timeoutMs: answeredBy === 'Liqo' ? LIQO_TIMEOUT_MS : 0,
    signal: cancellation(),
    onTimeout: () =>
      new Error(
        `${answeredBy} has not filled in "${key}" of Secret ${keyText(metadata)} in ${name}; check that its controller runs`,
      ),
  });
}
