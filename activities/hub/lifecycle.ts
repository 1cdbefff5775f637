import { log } from '@temporalio/activity';
import { superseded, Superseded } from '../../src/domain/failures.ts';
import { AWAITING_RESTORE } from '../../src/domain/names.ts';
import { MAX_MESSAGE_LENGTH, timestamp, type Report } from '../../src/domain/status.ts';
import { truncate } from '../../src/domain/text.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { lifecycles } from '../../src/lifecycles/index.ts';
import {
  isReleased,
  observe,
  type Lifecycle,
  type Managed,
  type Observation,
} from '../../src/lifecycles/lifecycle.ts';
import { workflowIdOf, type Subject, type Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { markRestoring, takeOn } from './arrival.ts';
import { recordEvent } from './events.ts';
import { reach } from './homes.ts';
import { standing } from './standing.ts';
import { copyStatus, forgetStatus, restoreStatus } from './status-copy.ts';

/** These steps run inside a workflow task, which a frozen member must not hold for long. */
const MEMBER_DEADLINE_MS = 4000;

/** The steps that every kind's workflow shares. */
export const lifecycleActivities = (dependencies: Dependencies) => ({
  /** Undefined once the object is gone. The finalizer goes on first, before anything is made. */
  async observe(subject: Subject): Promise<Observation<unknown> | undefined> {
    const lifecycle = lifecycles[subject.kind];
    const server = await serverOf(dependencies, subject);
    if (!server) return undefined;
    const home = subject.cluster ? { cluster: subject.cluster, member: server } : undefined;
    const read = async (): Promise<Observation<unknown> | undefined> => {
      const object = await server.get(lifecycle.kind, subject);
      if (!object || isReleased(lifecycle, object)) return undefined;
      if (await markRestoring(server, lifecycle, object)) return read();
      const seen = await observe(lifecycle, object, dependencies.reader, home);
      if (seen.facts === undefined) return undefined;
      if (!seen.awaiting) {
        if (await restoreStatus(server, lifecycle, object)) return read();
        const refusal = await lifecycle.refuseForeignApproval?.(object, dependencies.reader);
        if (refusal) {
          const ticket = { ...subject, revision: seen.revision, inputs: seen.inputs };
          await writeReport(server, ticket, refusal).catch(unlessSuperseded);
          return read();
        }
      }
      await takeOn(server, lifecycle, object, seen);
      return seen;
    };
    return retryOnConflict(read);
  },

  report: async (ticket: Ticket, report: Report<unknown>): Promise<void> =>
    writeReport((await serverOf(dependencies, ticket)) ?? superseded(), ticket, report),

  /** Lets the deletion finish. What was `leftBehind` is recorded in an Event, which outlives the object. */
  async release(ticket: Ticket, leftBehind?: string): Promise<void> {
    const lifecycle = lifecycles[ticket.kind];
    const server = (await serverOf(dependencies, ticket)) ?? superseded();
    if (leftBehind) {
      const object = await standing(server, lifecycle, ticket);
      const message = [leftBehind, lifecycle.remains?.(object)].filter(Boolean).join(': ');
      log.warn(message);
      await recordEvent(server, object, { type: 'Warning', reason: 'LeftBehind', message });
    }
    await retryOnConflict(async () => {
      const object = await standing(server, lifecycle, ticket);
      await forgetStatus(server, lifecycle, object);
      const others = object.metadata.finalizers?.filter(
        (name) => !lifecycle.finalizers.includes(name),
      );
      await setFinalizers(server, lifecycle, object, others ?? []);
    });
  },
});

function unlessSuperseded(error: unknown): void {
  if (!(error instanceof Superseded)) throw error;
}

/** The hub, or the member that the subject is in. */
const serverOf = async (
  dependencies: Dependencies,
  { cluster }: Subject,
): Promise<KubeClient | undefined> =>
  cluster
    ? (await reach(dependencies, cluster, AbortSignal.timeout(MEMBER_DEADLINE_MS)))?.member
    : dependencies.hub;

/** Says `report` in status, and in an Event if it is news. */
export async function writeReport(
  server: KubeClient,
  ticket: Ticket,
  report: Report<unknown>,
): Promise<void> {
  const lifecycle = lifecycles[ticket.kind];
  const { before, after } = await updateStatus(
    server,
    lifecycle.kind,
    () => standing(server, lifecycle, ticket),
    (object) => statusSaying(report, object, ticket),
  );
  // The copy that it waits for must find its name free.
  if (report.reason !== AWAITING_RESTORE) await copyStatus(server, lifecycle, after);
  const last = lifecycle.lastReport(before);
  if (
    last?.reason === report.reason &&
    (report.state !== 'Stalled' || last.message === lifecycle.lastReport(after)?.message)
  ) {
    return;
  }
  log.info(report.message, { state: report.state, reason: report.reason });
  await recordEvent(server, before, {
    ...report,
    type: report.state === 'Stalled' ? 'Warning' : 'Normal',
  });
}

/** The whole status of `object` once it says `report`. */
export function statusSaying(
  report: Report<unknown>,
  object: Managed,
  ticket: Ticket,
): Managed['status'] {
  const lifecycle = lifecycles[ticket.kind];
  const message = lifecycle.fullMessage?.(object, report) ?? report.message;
  return {
    ...lifecycle.toStatus(object, { ...report, message }, timestamp(new Date())),
    message: truncate(message, MAX_MESSAGE_LENGTH),
    observedGeneration: object.metadata.generation,
    observedInputs: ticket.inputs,
    // Without it, a status counts as still to be restored.
    workflowId:
      report.reason === AWAITING_RESTORE ? object.status?.workflowId : workflowIdOf(ticket),
  };
}

async function setFinalizers(
  server: KubeClient,
  lifecycle: Lifecycle,
  { metadata }: KubeObject,
  finalizers: string[],
): Promise<void> {
  await server.patch(lifecycle.kind, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, finalizers },
  });
}
