// Issuing and withdrawing the credential of a control plane or a slice.
import { setTimeout as sleep } from 'node:timers/promises';
import { annotationOf, liqoLabels, liqoNames, peeringMarks } from '../../src/api/liqo-names.ts';
import type { AuthParams } from '../../src/api/liqo.ts';
import type { EksSettings } from '../../src/api/peering-settings.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import { secretData, secrets, toBase64, type Secret } from '../../src/kube/builtin.ts';
import { withScheme } from '../../src/peering/credentials/addresses.ts';
import type { Issuance } from '../../src/peering/credentials/credential-report.ts';
import { judgeRequest } from '../../src/peering/credentials/csr.ts';
import { loginOf, type Holder } from '../../src/peering/credentials/logins.ts';
import { bytesOf } from '../../src/peering/credentials/proof.ts';
import { validityOf } from '../../src/peering/credentials/validity.ts';
import { issuedTo } from '../../src/peering/peers/lookups.ts';
import { termsFor } from '../../src/peering/peers/site.ts';
import { accessKeyFor, removeGeneratedUser } from './iam-users.ts';
import { askSigner, withdrawRequest } from './signer.ts';
import type { Venue } from './step.ts';

export interface Order {
  holder: Holder;
  /** The tenant namespace. */
  namespace?: string;
  /** In base64. */
  csr: string;
  /** The Tenant's key, if there was a handshake. */
  fingerprint?: string;
  proxyURL?: string;
}

export interface Issued {
  authParams?: AuthParams;
  issuance: Issuance;
}

/** The credential on record, or a new one if that is due. No request is signed without this check. */
export async function issue(venue: Venue, order: Order): Promise<Issued> {
  const { member, site } = venue;
  const { holder, namespace, csr, proxyURL } = order;
  const verdict = await judgeRequest(bytesOf(csr), loginOf(holder), order.fingerprint);
  if (verdict.fault !== undefined) throw new Stalled('InvalidCSR', `spec.csr ${verdict.fault}`);
  const record =
    (await issuedTo(member, holder, namespace)) ??
    (await member.create(secrets, {
      metadata: {
        namespace,
        name: liqoNames.issued(holder.slice),
        labels: { [liqoLabels.peer]: holder.consumer },
      },
    }));

  const { apiServer = member.endpoint.server, caData } = termsFor(site, holder.consumer);
  const ownCa = site.settings.trustedCA ? undefined : member.endpoint.ca;
  const address = {
    apiServer: withScheme(apiServer),
    ca: caData ?? (ownCa && toBase64(ownCa)),
    proxyURL: proxyURL || undefined,
  };
  const { eks } = site.settings;
  if (eks) {
    const awsConfig = await recordedKey(venue, eks, order, record);
    // Liqo expects EKS's own base64 text here.
    return {
      authParams: { ...address, ca: address.ca && toBase64(address.ca), awsConfig },
      issuance: { isUsable: true },
    };
  }
  const { certificate, delay } = await recordedCertificate(
    venue,
    { ...order, fingerprint: verdict.fingerprint },
    record,
  );
  const { renewsAt, expiresAt = 0 } = validityOf(certificate) ?? {};
  return expiresAt > Date.now()
    ? {
        authParams: { ...address, signedCRT: certificate },
        issuance: { isUsable: true, renewsAt, expiresAt, delay },
      }
    : { issuance: { isUsable: false, delay } };
}

/** A certificate cannot be recalled. Its holder's bindings are what make it useless. */
export async function withdraw(
  venue: Venue,
  holder: Holder,
  namespace: string | undefined,
): Promise<void> {
  const record = await issuedTo(venue.member, holder, namespace);
  await removeGeneratedUser(venue, holder, record);
  await withdrawRequest(venue.member, holder);
  if (record) await venue.member.delete(secrets, record.metadata);
}

async function recordedCertificate(
  venue: Venue,
  { holder, csr, fingerprint }: Order,
  record: Secret,
): Promise<{ certificate?: string; delay?: string }> {
  const { member, site } = venue;
  const { lifetimeSeconds } = termsFor(site, holder.consumer);
  const recorded = validityOf(record.data?.certificate);
  const current = recorded?.fingerprint === fingerprint ? recorded : undefined;
  const held = current && record.data?.certificate;
  const terms = digest([lifetimeSeconds, annotationOf(record, peeringMarks.renewalAsked)]);
  const isAskedFor = annotationOf(record, peeringMarks.digest) !== terms;
  if (current && Date.now() < current.renewsAt && !isAskedFor) {
    await withdrawRequest(member, holder);
    return { certificate: held };
  }

  // Certificates are dated to the second, and the new one must expire later.
  if (current && Date.now() < current.issuedAt + 1000) await sleep(1000);
  const round = digest([record.metadata.uid, held, terms]);
  const { certificate, delay } = await askSigner(member, { holder, csr, lifetimeSeconds, round });
  if (!certificate) return { certificate: held, delay };
  const isAnyGain =
    isAskedFor || (validityOf(certificate)?.expiresAt ?? 0) > (current?.expiresAt ?? 0);
  if (isAnyGain) await save(venue, record, { csr, certificate }, terms);
  await withdrawRequest(member, holder);
  return isAnyGain
    ? { certificate }
    : { certificate: held, delay: "The provider's signer gives no later expiry; renew its CA" };
}

async function recordedKey(
  venue: Venue,
  eks: EksSettings,
  { holder, csr }: Order,
  record: Secret,
): Promise<AuthParams['awsConfig']> {
  return accessKeyFor(
    venue,
    eks,
    holder,
    record,
    ({ awsAccessKeyID, awsSecretAccessKey, awsUserArn }) =>
      save(venue, record, {
        csr,
        ...secretData({ awsAccessKeyID, awsSecretAccessKey, awsIamUserArn: awsUserArn }),
      }),
  );
}

async function save(
  { member }: Venue,
  record: Secret,
  data: Record<string, string>,
  terms?: string,
): Promise<void> {
  const annotations = {
    [peeringMarks.digest]: terms,
    [peeringMarks.renewalServed]: annotationOf(record, peeringMarks.renewalAsked),
  };
  await member.patch(secrets, record.metadata, { metadata: { annotations }, data });
}
