import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import { truncate } from '../../src/common/text.ts';
import { buildOfQueue, queuesOf } from '../../temporal/contract.ts';

// Each function takes the summary that operators read in the Temporal UI and in `slipway status`.

/** How long a killed worker holds up an activity. */
const HEARTBEAT_TIMEOUT = '12s';
const MAX_SUMMARY_LENGTH = 120;

/** A short call, made from within the workflow task. It outwaits an outage of the hub. */
export const localProxy = <Activities>(summary: string) =>
  proxyLocalActivities<Activities>({
    summary: truncate(summary, MAX_SUMMARY_LENGTH),
    startToCloseTimeout: '1m',
    retry: { initialInterval: '500ms', maximumInterval: '10s' },
    // Longer pauses become timers, which do not hold one of the worker's slots.
    localRetryThreshold: '1s',
    // Or its writes could land after those of the pass that replaces it.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });

/** A call to a member. By default it is tried for about ten minutes. */
export const memberProxy = <Activities>(summary: string, attempts = 45) =>
  activityProxy<Activities>(summary, {
    taskQueue: queues().members,
    startToCloseTimeout: '10m',
    retry: {
      initialInterval: '500ms',
      backoffCoefficient: 1.5,
      maximumInterval: '15s',
      maximumAttempts: attempts,
    },
  });

/** A call to a cloud, or a wait for one. By default it is tried for about twenty minutes. */
export const cloudProxy = <Activities>(summary: string, attempts = 45) =>
  activityProxy<Activities>(summary, {
    taskQueue: queues().clouds,
    startToCloseTimeout: '45m',
    retry: { initialInterval: '1s', maximumInterval: '30s', maximumAttempts: attempts },
  });

/** Those of the build that this run belongs to. */
const queues = () => queuesOf(buildOfQueue(workflowInfo().taskQueue));

function activityProxy<Activities>(summary: string, options: ActivityOptions) {
  return proxyActivities<Activities>({
    summary: truncate(summary, MAX_SUMMARY_LENGTH),
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    // Or it could go on making things while the next pass removes them.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    ...options,
  });
}
