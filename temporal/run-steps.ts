import type { Client, WorkflowHandle } from '@temporalio/client';
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import { ignoreMissing, withDeadline } from './connection.ts';

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type Event = NonNullable<History['events']>[number];
type Failure = NonNullable<Event['activityTaskFailedEventAttributes']>['failure'];
type Pending = NonNullable<
  Awaited<ReturnType<WorkflowHandle['describe']>>['raw']['pendingActivities']
>[number];

/** Local activities that observe an object or report on it. They are not steps of the work. */
const HIDDEN_ACTIVITIES = new Set([
  'prepareAndObserve',
  'report',
  'reportFailure',
  'readClusterProgress',
  'readProbeProblems',
]);

export interface Step {
  summary: string;
  state: 'running' | 'done' | 'failed' | 'cancelled';
  startedAt: string;
  finishedAt?: string;
  /** Of a running step, why its last attempt failed. */
  error?: string;
}

export interface Run {
  workflowId: string;
  status: string;
  steps: Step[];
}

/** A workflow's latest run, step by step, in the words of the steps' summaries. */
export async function fetchLatestRun(
  temporal: Client,
  workflowId: string,
): Promise<Run | undefined> {
  const described = await withDeadline(temporal, () =>
    temporal.workflow.getHandle(workflowId).describe(),
  ).catch(ignoreMissing);
  if (!described) return undefined;
  const { events } = await withDeadline(temporal, () =>
    temporal.workflow.getHandle(workflowId, described.runId).fetchHistory(),
  );
  return {
    workflowId,
    status: described.status.name,
    steps: stepsIn(events ?? [], described.raw.pendingActivities ?? []),
  };
}

function stepsIn(events: Event[], pending: Pending[]): Step[] {
  const steps = new Map<string, Step>();
  for (const event of events) {
    // The first event has a summary too, but it is that of the whole run.
    if (event.workflowExecutionStartedEventAttributes) continue;
    const time = timeOf(event);
    const summary =
      event.userMetadata?.summary &&
      defaultPayloadConverter.fromPayload<string>(event.userMetadata.summary as Payload);
    const ending = endingOf(event);
    const ended = ending && steps.get(String(ending.of));
    if (ending && ended) {
      Object.assign(ended, {
        state: ending.state,
        finishedAt: time,
        error: causeOf(ending.failure),
      });
    }
    if (!summary || isHidden(event)) continue;

    // A local activity leaves one event, when it is over.
    const marker = event.markerRecordedEventAttributes;
    const retrying = pending.find(
      ({ activityId }) => activityId === event.activityTaskScheduledEventAttributes?.activityId,
    );
    steps.set(
      String(event.eventId),
      marker
        ? {
            summary,
            state: marker.failure ? 'failed' : 'done',
            startedAt: time,
            finishedAt: time,
            error: causeOf(marker.failure),
          }
        : { summary, state: 'running', startedAt: time, error: causeOf(retrying?.lastFailure) },
    );
  }
  return [...steps.values()];
}

/** Temporal's SDK records a local activity's type in the `data` of its marker. */
function isHidden({ markerRecordedEventAttributes: marker }: Event): boolean {
  const data = marker?.details?.data?.payloads?.[0];
  if (!data) return false;
  const { activity_type: type } = defaultPayloadConverter.fromPayload<{ activity_type: string }>(
    data as Payload,
  );
  return HIDDEN_ACTIVITIES.has(type);
}

/** Which earlier event this one ends, and how. */
function endingOf(
  event: Event,
): { of: Event['eventId']; state: Step['state']; failure?: Failure } | undefined {
  const endings = {
    done: [
      event.activityTaskCompletedEventAttributes,
      event.childWorkflowExecutionCompletedEventAttributes,
      event.timerFiredEventAttributes,
    ],
    failed: [
      event.activityTaskFailedEventAttributes,
      event.activityTaskTimedOutEventAttributes,
      event.childWorkflowExecutionFailedEventAttributes,
      event.childWorkflowExecutionTerminatedEventAttributes,
    ],
    cancelled: [
      event.activityTaskCancelRequestedEventAttributes,
      event.childWorkflowExecutionCanceledEventAttributes,
      event.startChildWorkflowExecutionFailedEventAttributes,
      event.timerCanceledEventAttributes,
    ],
  };
  for (const state of ['done', 'failed', 'cancelled'] as const) {
    const found = endings[state].find(Boolean) as
      | (Partial<
          Record<'scheduledEventId' | 'initiatedEventId' | 'startedEventId', Event['eventId']>
        > & { failure?: Failure })
      | undefined;
    if (found) {
      return {
        of: found.scheduledEventId ?? found.initiatedEventId ?? found.startedEventId,
        state,
        failure: found.failure,
      };
    }
  }
  return undefined;
}

const causeOf = (failure: Failure): string | undefined =>
  failure?.cause ? causeOf(failure.cause) : (failure?.message ?? undefined);

const timeOf = ({ eventTime }: Event): string =>
  new Date(Number(eventTime?.seconds) * 1000 + (eventTime?.nanos ?? 0) / 1e6).toISOString();
