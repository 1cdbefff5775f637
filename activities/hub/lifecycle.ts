import { log } from '@temporalio/activity';
import { MAX_MESSAGE_LENGTH, timestamp, type Report } from '../../src/domain/status.ts';
import { truncate } from '../../src/domain/text.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { lifecycles } from '../../src/lifecycles/index.ts';
import {
  isReleased,
  lacksFinalizer,
  observe,
  type Lifecycle,
  type Managed,
  type Observation,
} from '../../src/lifecycles/lifecycle.ts';
import { workflowIdOf, type Subject, type Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { recordEvent } from './events.ts';
import { standing } from './standing.ts';

/** The steps that every kind's workflow shares. */
export const lifecycleActivities = ({ hub, reader }: Dependencies) => ({
  /** Undefined once the object is gone. The finalizer goes on first, before anything is made. */
  observe(subject: Subject): Promise<Observation<unknown> | undefined> {
    const lifecycle = lifecycles[subject.kind];
    return retryOnConflict(async () => {
      const object = await hub.get(lifecycle.kind, subject);
      if (!object || isReleased(lifecycle, object)) return undefined;
      const seen = await observe(lifecycle, object, reader);
      if (lacksFinalizer(lifecycle, object, seen)) {
        await setFinalizers(hub, lifecycle, object, [
          ...(object.metadata.finalizers ?? []),
          ...lifecycle.finalizers.slice(0, 1),
        ]);
      }
      return seen;
    });
  },

  report: (ticket: Ticket, report: Report<unknown>): Promise<void> =>
    writeReport(hub, ticket, report),

  /** Lets the deletion finish. What was `leftBehind` is recorded in an Event, which outlives the object. */
  async release(ticket: Ticket, leftBehind?: string): Promise<void> {
    const lifecycle = lifecycles[ticket.kind];
    if (leftBehind) {
      const object = await standing(hub, lifecycle, ticket);
      const message = [leftBehind, lifecycle.remains?.(object)].filter(Boolean).join(': ');
      log.warn(message);
      await recordEvent(hub, object, { type: 'Warning', reason: 'LeftBehind', message });
    }
    await retryOnConflict(async () => {
      const object = await standing(hub, lifecycle, ticket);
      const others = object.metadata.finalizers?.filter(
        (name) => !lifecycle.finalizers.includes(name),
      );
      await setFinalizers(hub, lifecycle, object, others ?? []);
    });
  },
});

/** Says `report` in status, and in an Event if it is news. */
export async function writeReport(
  hub: KubeClient,
  ticket: Ticket,
  report: Report<unknown>,
): Promise<void> {
  const lifecycle = lifecycles[ticket.kind];
  const { before } = await updateStatus(
    hub,
    lifecycle.kind,
    () => standing(hub, lifecycle, ticket),
    (object) => statusSaying(report, object, ticket),
  );
  const last = lifecycle.lastReport(before);
  if (
    last?.reason === report.reason &&
    (report.state !== 'Stalled' || last.message === report.message)
  ) {
    return;
  }
  await recordEvent(hub, before, {
    ...report,
    type: report.state === 'Stalled' ? 'Warning' : 'Normal',
  });
}

/** The whole status of `object` once it says `report`. */
export const statusSaying = (
  report: Report<unknown>,
  object: Managed,
  ticket: Ticket,
): Managed['status'] => ({
  ...lifecycles[ticket.kind].toStatus(object, report, timestamp(new Date())),
  message: truncate(report.message, MAX_MESSAGE_LENGTH),
  observedGeneration: object.metadata.generation,
  observedInputs: ticket.inputs,
  workflowId: workflowIdOf(ticket),
});

async function setFinalizers(
  hub: KubeClient,
  lifecycle: Lifecycle,
  { metadata }: KubeObject,
  finalizers: string[],
): Promise<void> {
  await hub.patch(lifecycle.kind, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, finalizers },
  });
}
