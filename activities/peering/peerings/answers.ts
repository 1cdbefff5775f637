// A Peering only applies a Tenant, an Identity or a slice. That object's own workflow, or Liqo, answers it.
import type { Report } from '../../../src/api/status.ts';
import { pollFor } from '../../../src/common/wait.ts';
import type { Lifecycle, ManagedObject } from '../../../src/runtime/lifecycle.ts';
import { observe } from '../../../src/runtime/observation.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { PeerConnection } from './context.ts';

/** What the workflow is told about one part of a Peering. The objects are left out, since they may hold an AWS key. */
export interface PartResult {
  report: Report;
  fingerprint: string;
}

/** After this time the activity returns, and the watcher signals when the answer comes. */
const ANSWER_TIMEOUT_MS = 15_000;

interface AnswerSource<Observed> {
  fetch(): Promise<Observed>;
  toReport(observed: Observed): Report;
  /** False while the answer is still the one for earlier inputs. */
  checkCurrent(observed: Observed): Promise<boolean>;
}

/** Returns the part once it is answered, or as it is after the timeout. */
export async function waitForAnswer<Observed>(source: AnswerSource<Observed>): Promise<Observed> {
  const answered = await pollFor(
    async () => {
      const observed = await source.fetch();
      if (source.toReport(observed).state === 'Progressing') return undefined;
      return (await source.checkCurrent(observed)) ? observed : undefined;
    },
    { timeoutMs: ANSWER_TIMEOUT_MS, signal: cancellation() },
  );
  return answered ?? source.fetch();
}

/** True if the object's workflow has reported on its current inputs, which include fields of the Peering. */
export async function checkInputsObserved<T extends ManagedObject>(
  hub: ObjectReader,
  { name, member, answeredBy }: PeerConnection,
  lifecycle: Lifecycle<T>,
  object: T | undefined,
): Promise<boolean> {
  if (!object || answeredBy === 'Liqo') return true;
  const { inputsDigest } = await observe(lifecycle, object, hub, { cluster: name, reader: member });
  return inputsDigest === object.status?.observedInputs;
}
