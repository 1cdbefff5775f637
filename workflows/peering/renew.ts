import type { Report } from '../../src/api/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';
import { replicate, withdraw } from './replicated.ts';

/** A request for the current credential or a new one: sent on the consumer, answered on the provider. */
export const renew = (subject: Subject<'Renew'>): Promise<void> =>
  runLifecycle(subject, {
    converge: sendOrAnswer,
    finalize: ({ precondition }) => withdraw(precondition),
  });

async function sendOrAnswer({ precondition, inputs }: Pass<'Renew'>): Promise<Report> {
  if (inputs.role === 'original') return replicate(precondition, inputs);
  if (inputs.obstacle) return { state: 'NotReady', ...inputs.obstacle };
  const isAnswered = await memberActivity(
    'Check it, and answer with the newest credential',
  ).answerRenew(precondition);
  return isAnswered
    ? { state: 'Ready', reason: 'Answered', message: 'Its status holds the newest credential' }
    : {
        state: 'Progressing',
        reason: 'AwaitingCertificate',
        message: 'Waiting for a new certificate',
      };
}
