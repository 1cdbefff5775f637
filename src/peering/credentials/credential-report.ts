import { timestamp, type Report } from '../../api/status.ts';

/** The state of a Tenant's or a slice's credential. Times are in milliseconds since the epoch. */
export interface CredentialState {
  isUsable: boolean;
  /** An IAM access key has neither of the two dates. */
  renewsAt?: number;
  expiresAt?: number;
  /** Why a certificate that is due has not been signed. */
  delayCause?: string;
}

const SIGNER_RETRY_MS = 5000;

export const optionalTimestamp = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : timestamp(new Date(time));

export const awaitingSignerReport = ({ delayCause }: CredentialState, now: number): Report => ({
  state: 'Progressing',
  reason: 'AwaitingSigner',
  message:
    delayCause ??
    "The provider's signer issued a certificate that has already expired; check the signer's CA and clock",
  wakeAt: now + SIGNER_RETRY_MS,
});

/** Adds the credential's dates to `report`, and sets the timer that renews the credential. */
export function withRenewal(report: Report, credential: CredentialState, now: number): Report {
  const { isUsable, renewsAt, expiresAt, delayCause } = credential;
  if (!isUsable) return awaitingSignerReport(credential, now);
  if (renewsAt === undefined || expiresAt === undefined) return report;
  if (delayCause) {
    return {
      ...report,
      reason: 'RenewalDelayed',
      message: `${report.message}. The certificate expires at ${timestamp(new Date(expiresAt))} and has not been renewed yet. ${delayCause}`,
      wakeAt: now + SIGNER_RETRY_MS,
    };
  }
  return {
    ...report,
    message: `${report.message}. The certificate will be renewed at ${timestamp(new Date(renewsAt))}`,
    // A signer whose own CA is about to expire issues certificates that are due at once.
    wakeAt: renewsAt <= now ? now + SIGNER_RETRY_MS : renewsAt,
  };
}
