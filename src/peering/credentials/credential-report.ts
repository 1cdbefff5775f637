import { timestamp, type Report } from '../../api/status.ts';

/** Where a Tenant's or a slice's credential stands. Times are in milliseconds since the epoch. */
export interface Issuance {
  /** Whether there is one that works. An IAM key has no dates. */
  isUsable: boolean;
  renewsAt?: number;
  expiresAt?: number;
  /** Why a certificate that is due has not come. */
  delay?: string;
}

const ASK_AGAIN_MS = 5000;

export const dated = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : timestamp(new Date(time));

export const awaitingSigner = ({ delay }: Issuance, now: number): Report => ({
  state: 'Progressing',
  reason: 'AwaitingSigner',
  message:
    delay ??
    "The provider's signer gave a certificate that has already expired; check its CA and its clock",
  reviewAt: now + ASK_AGAIN_MS,
});

/** `ready` is what to say while the credential is in order. The report sets the timer of its renewal. */
export function withRenewal(ready: Report, issuance: Issuance, now: number): Report {
  const { isUsable, renewsAt, expiresAt, delay } = issuance;
  if (!isUsable) return awaitingSigner(issuance, now);
  if (renewsAt === undefined || expiresAt === undefined) return ready;
  const dates = delay
    ? `Its certificate expires at ${dated(expiresAt)} and is not renewed yet. ${delay}`
    : `Its certificate is renewed at ${dated(renewsAt)}`;
  return {
    ...ready,
    reason: delay ? 'RenewalDelayed' : ready.reason,
    message: `${ready.message}. ${dates}`,
    // A signer whose own CA is about to expire gives certificates that are due at once.
    reviewAt: delay || renewsAt <= now ? now + ASK_AGAIN_MS : renewsAt,
  };
}
