// Asks the provider's own signer for a certificate, through one CertificateSigningRequest for each principal.
import { annotationOf, liqoLabels, peeringMarks } from '../../../src/api/liqo-names.ts';
import { digest } from '../../../src/common/digest.ts';
import { truncate } from '../../../src/common/text.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { signingRequests, type SigningRequest } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { Principal } from '../../../src/peering/credentials/principals.ts';
import { cancellation } from '../../runtime/boundary.ts';

export interface CertificateRequest {
  principal: Principal;
  /** In base64. The caller has verified it. */
  csr: string;
  lifetimeSeconds: number;
  /** Differs from one certificate to the next, so that an old answer is never mistaken for a new one. */
  requestId: string;
}

export type SignerAnswer =
  { certificate: string; delayCause?: undefined } | { certificate?: undefined; delayCause: string };

const SIGNER = 'kubernetes.io/kube-apiserver-client';
const USAGES = ['digital signature', 'key encipherment', 'client auth'];
const SIGNER_TIMEOUT_MS = 8000;

const requestNameOf = ({ consumer, slice }: Principal): string =>
  `liqo-identity-${digest([consumer, slice])}`;

export const deleteSigningRequest = (provider: KubeClient, principal: Principal): Promise<void> =>
  provider.delete(signingRequests, { name: requestNameOf(principal) });

/** Returns the certificate in base64, or says why there is none yet. */
export async function requestCertificate(
  provider: KubeClient,
  request: CertificateRequest,
): Promise<SignerAnswer> {
  const { metadata } = await approve(provider, await submit(provider, request));
  const answered = await pollFor(
    async () => {
      const live = await provider.get(signingRequests, metadata);
      const isAnswered = live?.status?.certificate || denialOf(live);
      return live?.metadata.uid === metadata.uid && isAnswered ? live : undefined;
    },
    { timeoutMs: SIGNER_TIMEOUT_MS, signal: cancellation() },
  );
  const { certificate } = answered?.status ?? {};
  if (certificate) return { certificate };
  const denial = denialOf(answered);
  if (!denial) {
    return {
      delayCause: `CertificateSigningRequest ${metadata.name} is approved, but nothing signs it; check that kube-controller-manager runs with --cluster-signing-cert-file, or on EKS set spec.peering.eks of the provider's Cluster`,
    };
  }
  await provider.delete(signingRequests, metadata);
  return { delayCause: `The provider's signer refused: ${truncate(denial, 300)}` };
}

function denialOf(request: SigningRequest | undefined): string | undefined {
  const condition = request?.status?.conditions?.find(
    ({ type }) => type === 'Denied' || type === 'Failed',
  );
  return condition && (condition.message || condition.type);
}

async function submit(
  provider: KubeClient,
  { principal, csr, lifetimeSeconds, requestId }: CertificateRequest,
): Promise<SigningRequest> {
  const name = requestNameOf(principal);
  const spec = {
    request: csr,
    signerName: SIGNER,
    usages: USAGES,
    expirationSeconds: lifetimeSeconds,
  };
  const existing = await provider.get(signingRequests, { name });
  if (existing) {
    // Other users can create a request of this name, and Slipway must approve only its own.
    const { request, signerName, usages, expirationSeconds } = existing.spec;
    const isSame = digest({ request, signerName, usages, expirationSeconds }) === digest(spec);
    if (isSame && annotationOf(existing, peeringMarks.digest) === requestId) return existing;
    await provider.delete(signingRequests, existing.metadata);
  }
  const labels = { [liqoLabels.signingRequest]: 'true', [liqoLabels.peer]: principal.consumer };
  return provider.create(signingRequests, {
    metadata: { name, labels, annotations: { [peeringMarks.digest]: requestId } },
    spec,
  });
}

async function approve(provider: KubeClient, request: SigningRequest): Promise<SigningRequest> {
  if (request.status?.conditions?.length) return request;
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
