import { log } from '@temporalio/activity';
import { clusters } from '../../src/api/cluster.ts';
import { MAX_MESSAGE_LENGTH, type Report } from '../../src/api/status.ts';
import { messageOf, Superseded, throwSuperseded } from '../../src/common/failures.ts';
import { truncate } from '../../src/common/text.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { isUnmanaged, type Lifecycle } from '../../src/runtime/lifecycle.ts';
import { observe, type Observation } from '../../src/runtime/observation.ts';
import { withFleetFrom, type ObjectReader } from '../../src/runtime/readers.ts';
import {
  isDelivery,
  type LifecycleKind,
  type Precondition,
  type Subject,
} from '../../temporal/contract.ts';
import { closeApprovalsOf, SubjectApprovals } from './approvals.ts';
import { ensureFinalizer, markOrigin } from './arrival.ts';
import type { Dependencies } from './dependencies.ts';
import { recordEvent } from './events.ts';
import { explainingFullObject } from './full-object.ts';
import { getIfCurrent } from './precondition.ts';
import { writeReport } from './report.ts';
import { forgetStatus, restoreStatus } from './status-copy.ts';

/** These steps run inside a workflow task, which a frozen member must not hold for long. */
const MEMBER_DEADLINE_MS = 4000;

export interface LifecycleDependencies extends Dependencies {
  lifecycles: Record<LifecycleKind, Lifecycle>;
  /** A client for the member that an object is in, or undefined if that member cannot be used now. */
  connectToHost(cluster: string, signal: AbortSignal): Promise<KubeClient | undefined>;
}

/** The steps that every kind's workflow shares. */
export const lifecycleActivities = (dependencies: LifecycleDependencies) => ({
  /**
   * Reads the object and its inputs, and makes the writes that must come before any work: it restores the
   * status from a backup, withdraws a foreign approval, takes over the decisions on its Approvals, and adds
   * the finalizer. Undefined once the object is gone.
   */
  async prepareAndObserve(subject: Subject): Promise<Observation<unknown> | undefined> {
    const lifecycle = dependencies.lifecycles[subject.kind];
    const server = await serverOf(dependencies, subject);
    if (!server) return undefined;
    const host = subject.cluster ? { cluster: subject.cluster, reader: server } : undefined;
    const read = async (): Promise<Observation<unknown> | undefined> => {
      const reader = isDelivery(subject)
        ? withFleetUnderway(dependencies.reader)
        : dependencies.reader;
      const object = await server.get(lifecycle.kind, subject);
      if (!object || isUnmanaged(lifecycle, object)) return undefined;
      if (await markOrigin(server, lifecycle, object)) return read();
      const seen = await observe(lifecycle, object, reader, host);
      if (seen.inputs === undefined) return undefined;
      if (!seen.awaitingRestore) {
        if (await restoreStatus(server, lifecycle, object)) return read();
        const withdrawal = await lifecycle.refuseForeignApproval?.(object, dependencies.reader);
        if (withdrawal) {
          const precondition = {
            ...subject,
            requestDigest: seen.requestDigest,
            inputsDigest: seen.inputsDigest,
          };
          await writeReport(server, lifecycle, precondition, withdrawal).catch(unlessSuperseded);
          return read();
        }
        if (await SubjectApprovals.of(server, lifecycle, object)?.takeDecisions()) return read();
      }
      const prepared = await ensureFinalizer(server, lifecycle, object, seen);
      if (!seen.awaitingRestore && (await lifecycle.prepare?.(server, prepared, seen.inputs))) {
        return read();
      }
      if (isDelivery(subject)) dependencies.lastSeen.keep(subject, prepared);
      return {
        ...seen,
        inputs: (await lifecycle.inputsForPass?.(object, seen.inputs)) ?? seen.inputs,
      };
    };
    return retryOnConflict(read);
  },

  report: async (precondition: Precondition, report: Report<unknown>): Promise<void> =>
    writeReport(
      (await serverOf(dependencies, precondition)) ?? throwSuperseded(),
      dependencies.lifecycles[precondition.kind],
      precondition,
      report,
      dependencies.lastSeen.take(precondition),
    ).catch(explainingFullObject(report)),

  /**
   * For a workflow that cannot read its inputs or write its report. Nothing was observed, so only
   * `status.message` changes. It never fails, because what it reports may stop this write too.
   */
  async reportFailure(subject: Subject, { reason, message }: Report): Promise<void> {
    log.warn(message, { reason });
    const { kind } = dependencies.lifecycles[subject.kind];
    const status = { message: truncate(message, MAX_MESSAGE_LENGTH) };
    try {
      const server = await serverOf(dependencies, subject);
      const object = await server?.get(kind, subject);
      if (!server || !object || object.status?.message === status.message) return;
      await recordEvent(server, object, { type: 'Warning', reason, message });
      await server.patch(kind, subject, { status }, 'status');
    } catch (error) {
      log.warn('the failure could not be written to status', { error: messageOf(error) });
    }
  },

  /** Removes the finalizer, so that the deletion finishes. What was `leftBehind` is recorded in an Event, which outlives the object. */
  async removeFinalizer(precondition: Precondition, leftBehind?: string): Promise<void> {
    const lifecycle = dependencies.lifecycles[precondition.kind];
    const server = (await serverOf(dependencies, precondition)) ?? throwSuperseded();
    if (leftBehind) {
      const object = await getIfCurrent(server, lifecycle, precondition);
      const message = [leftBehind, await lifecycle.describeLeftovers?.(object, server)]
        .filter(Boolean)
        .join(': ');
      log.warn(message);
      await recordEvent(server, object, { type: 'Warning', reason: 'LeftBehind', message });
    }
    await retryOnConflict(async () => {
      const object = await getIfCurrent(server, lifecycle, precondition);
      await forgetStatus(server, lifecycle, object);
      await lifecycle.records?.discard(server, object);
      if (lifecycle.approvalRules?.mayAsk(object)) await closeApprovalsOf(server, precondition);
      const others = object.metadata.finalizers?.filter(
        (name) => !lifecycle.finalizers.includes(name),
      );
      await setFinalizers(server, lifecycle, object, others ?? []);
    });
  },
});

export type LifecycleActivities = ReturnType<typeof lifecycleActivities>;

/** Lists the Clusters at once, so that a delivery need not wait for one read after the other. */
function withFleetUnderway(reader: ObjectReader): ObjectReader {
  const fleet = reader.list(clusters);
  // Nobody awaits it if the object turns out to be gone.
  fleet.catch(() => undefined);
  return withFleetFrom(reader, () => fleet);
}

function unlessSuperseded(error: unknown): void {
  if (!(error instanceof Superseded)) throw error;
}

/** The hub, or the member that the subject is in. */
const serverOf = async (
  dependencies: LifecycleDependencies,
  { cluster }: Subject,
): Promise<KubeClient | undefined> =>
  cluster
    ? dependencies.connectToHost(cluster, AbortSignal.timeout(MEMBER_DEADLINE_MS))
    : dependencies.hub;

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
