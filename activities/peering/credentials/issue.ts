// Issues and withdraws the credential of a control plane or a slice.
import { setTimeout as sleep } from 'node:timers/promises';
import { annotationOf, liqoLabels, liqoNames, peeringMarks } from '../../../src/api/liqo-names.ts';
import type { AuthParams } from '../../../src/api/liqo.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { secretData, secrets, toBase64, type Secret } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { withScheme } from '../../../src/peering/credentials/addresses.ts';
import { bytesOf } from '../../../src/peering/credentials/base64.ts';
import type { CredentialState } from '../../../src/peering/credentials/credential-report.ts';
import { verifyCsr } from '../../../src/peering/credentials/csr.ts';
import { loginOf, type Principal } from '../../../src/peering/credentials/principals.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import { fetchCredentialRecord } from '../../../src/peering/peers/credential-records.ts';
import { credentialSettingsFor } from '../../../src/peering/peers/scope.ts';
import type { PeerContext } from '../common/context.ts';
import { ensureAccessKey, removeGeneratedUser } from './iam-users.ts';
import { deleteSigningRequest, requestCertificate } from './signer.ts';

export interface CredentialRequest {
  principal: Principal;
  /** The tenant namespace. */
  namespace: string;
  /** In base64. */
  csr: string;
  /** The key that the CSR must be for. Absent if the Tenant had no handshake. */
  fingerprint?: string;
  proxyURL?: string;
}

export interface IssuedCredential {
  /** May hold a secret, so it must not be returned to a workflow. Absent if there is no usable credential. */
  authParams?: AuthParams;
  credential: CredentialState;
}

/** Returns the credential that is in the record, or a new one if that is due. */
export async function issueCredential(
  context: PeerContext,
  request: CredentialRequest,
): Promise<IssuedCredential> {
  const { member, scope } = context;
  const { principal, csr } = request;
  // Callers have verified the CSR too. It is verified here so that no path leads to the signer without the check.
  const { flaw, fingerprint } = await verifyCsr(
    bytesOf(csr),
    loginOf(principal),
    request.fingerprint,
  );
  if (flaw !== undefined) throw new Stalled('InvalidCSR', `spec.csr ${flaw}`);
  const record = await ensureRecord(member, request);
  const address = providerAddressFor(context, request);

  const { eks } = scope.settings;
  if (eks) {
    const awsConfig = await ensureAccessKey(context, eks, principal, record, (key) => {
      const { awsAccessKeyID, awsSecretAccessKey, awsUserArn: awsIamUserArn } = key;
      const data = secretData({ awsAccessKeyID, awsSecretAccessKey, awsIamUserArn });
      return saveRecord(member, record, { csr, ...data });
    });
    // Liqo expects the CA in base64 twice here, as EKS returns it.
    const ca = address.ca && toBase64(address.ca);
    return { authParams: { ...address, ca, awsConfig }, credential: { isUsable: true } };
  }

  const { certificate, delayCause } = await ensureCertificate(
    context,
    { ...request, fingerprint },
    record,
  );
  const validity = validityOf(certificate);
  if (!validity || validity.expiresAt <= Date.now()) {
    return { credential: { isUsable: false, delayCause } };
  }
  const { renewsAt, expiresAt } = validity;
  return {
    authParams: { ...address, signedCRT: certificate },
    credential: { isUsable: true, renewsAt, expiresAt, delayCause },
  };
}

/** Kubernetes cannot revoke a certificate. It becomes useless when the principal's bindings are removed. */
export async function withdrawCredential(
  context: PeerContext,
  principal: Principal,
  namespace: string,
): Promise<void> {
  const { member } = context;
  const record = await fetchCredentialRecord(member, principal, namespace);
  await removeGeneratedUser(context, principal, record);
  await deleteSigningRequest(member, principal);
  if (record) await member.delete(secrets, record.metadata);
}

async function ensureRecord(
  provider: KubeClient,
  { principal, namespace }: CredentialRequest,
): Promise<Secret> {
  const existing = await fetchCredentialRecord(provider, principal, namespace);
  if (existing) return existing;
  const labels = { [liqoLabels.peer]: principal.consumer };
  return provider.create(secrets, {
    metadata: { namespace, name: liqoNames.issued(principal.slice), labels },
  });
}

function providerAddressFor(
  { member, scope }: PeerContext,
  { principal, proxyURL }: CredentialRequest,
): Pick<AuthParams, 'apiServer' | 'ca' | 'proxyURL'> {
  const { apiServer = member.endpoint.server, caData } = credentialSettingsFor(
    scope,
    principal.consumer,
  );
  const ownCa = scope.settings.trustedCA ? undefined : member.endpoint.ca;
  return {
    apiServer: withScheme(apiServer),
    ca: caData ?? (ownCa && toBase64(ownCa)),
    proxyURL: proxyURL === '' ? undefined : proxyURL,
  };
}

/** If the signer gives no better certificate, this returns the old one together with the cause. */
async function ensureCertificate(
  { member, scope }: PeerContext,
  { principal, csr, fingerprint }: CredentialRequest,
  record: Secret,
): Promise<{ certificate?: string; delayCause?: string }> {
  const { lifetimeSeconds } = credentialSettingsFor(scope, principal.consumer);
  const recorded = validityOf(record.data?.certificate);
  const validity = recorded?.fingerprint === fingerprint ? recorded : undefined;
  const current = validity && record.data?.certificate;
  // Both digests in this function are stored on the provider, so their contents cannot change.
  const settingsDigest = digest([lifetimeSeconds, annotationOf(record, peeringMarks.renewalAsked)]);
  const isRequested = annotationOf(record, peeringMarks.digest) !== settingsDigest;
  if (validity && Date.now() < validity.renewsAt && !isRequested) {
    await deleteSigningRequest(member, principal);
    return { certificate: current };
  }

  // Certificates are dated to the second, and the new one must expire later than the old one.
  if (validity && Date.now() < validity.issuedAt + 1000) await sleep(1000);
  const requestId = digest([record.metadata.uid, current, settingsDigest]);
  const { certificate, delayCause } = await requestCertificate(member, {
    principal,
    csr,
    lifetimeSeconds,
    requestId,
  });
  if (!certificate) return { certificate: current, delayCause };

  const expiresLater = (validityOf(certificate)?.expiresAt ?? 0) > (validity?.expiresAt ?? 0);
  const isWorthKeeping = isRequested || expiresLater;
  if (isWorthKeeping) await saveRecord(member, record, { csr, certificate }, settingsDigest);
  await deleteSigningRequest(member, principal);
  return isWorthKeeping
    ? { certificate }
    : {
        certificate: current,
        delayCause: "The provider's signer gives no later expiry; renew the signer's CA",
      };
}

async function saveRecord(
  provider: KubeClient,
  record: Secret,
  data: Record<string, string>,
  settingsDigest?: string,
): Promise<void> {
  const annotations = {
    [peeringMarks.digest]: settingsDigest,
    [peeringMarks.renewalServed]: annotationOf(record, peeringMarks.renewalAsked),
  };
  await provider.patch(secrets, record.metadata, { metadata: { annotations }, data });
}
