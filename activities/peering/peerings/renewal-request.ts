// Passes "slipway renew" on. Each object that gets the request remembers it, so that it renews only once.
import { annotationOf, liqoAnnotations, peeringMarks } from '../../../src/api/liqo-names.ts';
import { identities } from '../../../src/api/liqo.ts';
import { annotations } from '../../../src/api/names.ts';
import { timestamp } from '../../../src/api/status.ts';
import { digest } from '../../../src/common/digest.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import {
  fetchCredentialRecord,
  listSlicesWithCredential,
} from '../../../src/peering/peers/credential-records.ts';
import { fetchTenant } from '../../../src/peering/peers/lookups.ts';
import type { PeeringContext } from './context.ts';

export async function forwardRenewalRequest(context: PeeringContext): Promise<void> {
  const { peering, consumer, provider } = context;
  const request = annotationOf(peering, annotations.renew);
  // Liqo signs nothing on request, and would leave a slice's Renew unanswered for ever.
  if (!request || provider.answeredBy === 'Liqo') return;
  // Liqo as a consumer passes a request on only once, and from 1.2 not at all.
  await (consumer.answeredBy === 'Liqo' ? askProvider : askIdentities)(context, request);
}

async function askIdentities(
  { consumer, provider }: PeeringContext,
  request: string,
): Promise<void> {
  for (const identity of await consumer.member.list(identities)) {
    if (identity.spec?.clusterID !== provider.clusterID) continue;
    if (annotationOf(identity, annotations.renew) === request) continue;
    await consumer.member.patch(identities, identity.metadata, {
      metadata: { annotations: { [annotations.renew]: request, [liqoAnnotations.renew]: 'true' } },
    });
  }
}

/** Marks the provider's credential records as a Renew of this moment would. */
async function askProvider(
  { consumer: { clusterID: consumer }, provider: { member } }: PeeringContext,
  request: string,
): Promise<void> {
  const { namespace } = ((await fetchTenant(member, consumer)) ?? throwSuperseded()).metadata;
  const asked = `${timestamp(new Date())}/${digest(request)}`;
  for (const slice of [
    undefined,
    ...(await listSlicesWithCredential(member, consumer, namespace)),
  ]) {
    const record = await fetchCredentialRecord(member, { consumer, slice }, namespace);
    if (!record || annotationOf(record, annotations.renew) === request) continue;
    await member.patch(secrets, record.metadata, {
      metadata: {
        annotations: { [annotations.renew]: request, [peeringMarks.renewalAsked]: asked },
      },
    });
  }
}
