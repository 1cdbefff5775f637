// The provider's own signer, asked through one CertificateSigningRequest for each identity.
import { annotationOf, liqoLabels, peeringMarks } from '../../src/api/liqo-names.ts';
import { digest } from '../../src/common/digest.ts';
import { truncate } from '../../src/common/text.ts';
import { pollFor } from '../../src/common/wait.ts';
import { signingRequests, type SigningRequest } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { Holder } from '../../src/peering/credentials/logins.ts';
import { cancellation } from '../runtime/boundary.ts';

export interface Petition {
  holder: Holder;
  /** In base64, and already checked. */
  csr: string;
  lifetimeSeconds: number;
  /** Differs from one certificate to the next, so that an old answer is never taken for a new one. */
  round: string;
}

const SIGNER = 'kubernetes.io/kube-apiserver-client';
const USAGES = ['digital signature', 'key encipherment', 'client auth'];
const PATIENCE_MS = 8000;

const nameFor = ({ consumer, slice }: Holder): string =>
  `liqo-identity-${digest([consumer, slice])}`;

export const withdrawRequest = (provider: KubeClient, holder: Holder): Promise<void> =>
  provider.delete(signingRequests, { name: nameFor(holder) });

/** The certificate in base64, or why there is none yet. */
export async function askSigner(
  provider: KubeClient,
  petition: Petition,
): Promise<
  { certificate: string; delay?: undefined } | { certificate?: undefined; delay: string }
> {
  const { metadata } = await approved(provider, await submitted(provider, petition));
  const answered = await pollFor(
    async () => {
      const request = await provider.get(signingRequests, metadata);
      return request?.metadata.uid === metadata.uid &&
        (request?.status?.certificate || refusalIn(request))
        ? request
        : undefined;
    },
    { timeoutMs: PATIENCE_MS, signal: cancellation() },
  );
  const { certificate } = answered?.status ?? {};
  if (certificate) return { certificate };
  const refusal = refusalIn(answered);
  if (!refusal) {
    return {
      delay: `CertificateSigningRequest ${metadata.name} is approved, but nothing signs it; check that kube-controller-manager runs with --cluster-signing-cert-file, or on EKS set spec.peering.eks of the provider's Cluster`,
    };
  }
  await provider.delete(signingRequests, metadata);
  return { delay: `The provider's signer refused: ${truncate(refusal, 300)}` };
}

function refusalIn(request: SigningRequest | undefined): string | undefined {
  const refused = request?.status?.conditions?.find(
    ({ type }) => type === 'Denied' || type === 'Failed',
  );
  return refused && (refused.message || refused.type);
}

async function submitted(
  provider: KubeClient,
  { holder, csr, lifetimeSeconds, round }: Petition,
): Promise<SigningRequest> {
  const name = nameFor(holder);
  const spec = {
    request: csr,
    signerName: SIGNER,
    usages: USAGES,
    expirationSeconds: lifetimeSeconds,
  };
  const existing = await provider.get(signingRequests, { name });
  if (existing) {
    // Many may create a request of this name, and Slipway must approve only its own.
    const { request, signerName, usages, expirationSeconds } = existing.spec;
    const isSame = digest({ request, signerName, usages, expirationSeconds }) === digest(spec);
    if (isSame && annotationOf(existing, peeringMarks.digest) === round) return existing;
    await provider.delete(signingRequests, existing.metadata);
  }
  const labels = { [liqoLabels.signingRequest]: 'true', [liqoLabels.peer]: holder.consumer };
  return provider.create(signingRequests, {
    metadata: { name, labels, annotations: { [peeringMarks.digest]: round } },
    spec,
  });
}

function approved(provider: KubeClient, request: SigningRequest): Promise<SigningRequest> {
  if (request.status?.conditions?.length) return Promise.resolve(request);
  const approval = {
    type: 'Approved',
    status: 'True',
    reason: 'IdentityManagerApproval',
    message: 'Slipway has verified this tenant',
  };
  return provider.replace(
    signingRequests,
    { ...request, status: { conditions: [approval] } },
    'approval',
  );
}
