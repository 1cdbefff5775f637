import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import { truncate } from '../../src/common/text.ts';
import {
  buildOfQueue,
  HEARTBEAT_TIMEOUT_MS,
  priorityKeyBeside,
  queuesOf,
} from '../../temporal/contract.ts';

// Each feature's activities.ts binds these to the activities that it may call in that way. They take
// the summary that operators read in the Temporal UI and in `slipway status`.

const MAX_SUMMARY_LENGTH = 120;

/** For a short call, which runs inside the workflow task. It is retried for as long as the hub is down. */
export const localProxy = <Activities>(summary: string) =>
  proxyLocalActivities<Activities>({
    summary: truncate(summary, MAX_SUMMARY_LENGTH),
    startToCloseTimeout: '1m',
    retry: { initialInterval: '500ms', maximumInterval: '10s' },
    // Longer pauses become timers, which do not hold one of the worker's slots.
    localRetryThreshold: '1s',
    // Otherwise its writes could land after those of the next pass.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });

/**
 * For a call to a member. By default it is tried for about ten minutes. `siblings` is the number of such calls
 * that the run has under way. They lower its priority, so that one run cannot take all of the workers' slots.
 */
export const memberProxy = <Activities>(summary: string, attempts = 45, siblings = 0) =>
  activityProxy<Activities>(summary, {
    taskQueue: queues().members,
    priority: {
      priorityKey: Math.max(workflowInfo().priority?.priorityKey ?? 1, priorityKeyBeside(siblings)),
    },
    startToCloseTimeout: '10m',
    retry: {
      initialInterval: '500ms',
      backoffCoefficient: 1.5,
      maximumInterval: '15s',
      maximumAttempts: attempts,
    },
  });

/** For a fetch or a render. By default a failure is reported within seconds, and the check at the next interval tries again. */
export const sourceProxy = <Activities>(summary: string, attempts = 4) =>
  activityProxy<Activities>(summary, {
    taskQueue: queues().members,
    startToCloseTimeout: '45m',
    retry: { initialInterval: '500ms', maximumInterval: '15s', maximumAttempts: attempts },
  });

/** For a call to a cloud, or a wait for one. By default it is tried for about twenty minutes. */
export const cloudProxy = <Activities>(summary: string, attempts = 45) =>
  activityProxy<Activities>(summary, {
    taskQueue: queues().clouds,
    startToCloseTimeout: '45m',
    retry: { initialInterval: '1s', maximumInterval: '30s', maximumAttempts: attempts },
  });

/** The task queues of the build that this run belongs to. */
const queues = () => queuesOf(buildOfQueue(workflowInfo().taskQueue));

function activityProxy<Activities>(summary: string, options: ActivityOptions) {
  return proxyActivities<Activities>({
    summary: truncate(summary, MAX_SUMMARY_LENGTH),
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    // Otherwise it could go on making things while the next pass removes them.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    ...options,
  });
}
