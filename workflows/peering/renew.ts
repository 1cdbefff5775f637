import type { Report } from '../../src/api/status.ts';
import { findRenewProblem } from '../../src/peering/renews/eligibility.ts';
import type { Subject } from '../../temporal/contract.ts';
import { runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';
import { copyToProvider, deleteFromProvider } from './replicated.ts';

/** A request for the current credential or a new one. The consumer sends it, and the provider answers it. */
export const renew = (subject: Subject<'Renew'>): Promise<void> =>
  runLifecycle(subject, {
    converge: sendOrAnswer,
    finalize: ({ precondition }) =>
      deleteFromProvider((step) => step.deleteRenewCopy(precondition)),
  });

async function sendOrAnswer({ precondition, inputs }: Pass<'Renew'>): Promise<Report> {
  const problem = findRenewProblem(inputs);
  if (problem) return { state: 'NotReady', ...problem };
  if (inputs.role === 'original') {
    return copyToProvider((step) => step.replicateRenew(precondition));
  }

  const isAnswered = await memberActivity('Answer with the newest credential').answerRenew(
    precondition,
  );
  return isAnswered
    ? {
        state: 'Ready',
        reason: 'Answered',
        message: 'status.authParams holds the newest credential',
      }
    : {
        state: 'Progressing',
        reason: 'AwaitingCertificate',
        message: 'Waiting for a new certificate',
      };
}
