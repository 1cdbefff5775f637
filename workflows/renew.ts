import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { runLifecycle, type Pass } from './lifecycle.ts';
import { replicate, withdraw } from './replicated.ts';
import { onMember } from './steps.ts';

/** A request for the current credential or a new one: sent on the consumer, answered on the provider. */
export const renew = (subject: Subject<'Renew'>): Promise<void> =>
  runLifecycle(subject, { converge: sendOrAnswer, finalize: ({ ticket }) => withdraw(ticket) });

async function sendOrAnswer({ ticket, facts }: Pass<'Renew'>): Promise<Report> {
  if (facts.role === 'original') return replicate(ticket, facts);
  if (facts.obstacle) return { state: 'NotReady', ...facts.obstacle };
  const isAnswered = await onMember('Check it, and answer with the newest credential').answerRenew(
    ticket,
  );
  return isAnswered
    ? { state: 'Ready', reason: 'Answered', message: 'Its status holds the newest credential' }
    : {
        state: 'Progressing',
        reason: 'AwaitingCertificate',
        message: 'Waiting for a new certificate',
      };
}
