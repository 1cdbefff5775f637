import type { Report } from '../src/domain/status.ts';
import type { OriginalFacts } from '../src/lifecycles/replicated.ts';
import type { Ticket } from '../temporal/contract.ts';
import { causeOf, stalledBy } from './failures.ts';
import { FINISHED, type Finished } from './lifecycle.ts';
import { onMember } from './steps.ts';

type Replicated = Ticket<'ResourceSlice' | 'Renew'>;

/** Few, since the watcher says when the provider can be reached again. */
const ATTEMPTS = 4;

/** The consumer's side of a ResourceSlice or a Renew. */
export async function replicate(ticket: Replicated, { obstacle }: OriginalFacts): Promise<Report> {
  if (obstacle) return { state: 'NotReady', ...obstacle };
  try {
    return await onMember('Copy it to the provider, and fetch the answer', ATTEMPTS).replicate(
      ticket,
    );
  } catch (error) {
    const fault = stalledBy(error);
    if (fault.reason !== 'RetriesExhausted') return fault;
    return { state: 'NotReady', reason: 'ProviderUnavailable', message: causeOf(error) };
  }
}

/** A provider that is gone must not keep the original for ever. */
export async function withdraw(ticket: Replicated): Promise<Finished> {
  try {
    await onMember('Delete its copy').deleteCopy(ticket);
    return FINISHED;
  } catch (error) {
    return {
      ...FINISHED,
      leftBehind: `Its copy stays on the provider: ${stalledBy(error).message}`,
    };
  }
}
