import { continueAsNew, workflowInfo } from '@temporalio/workflow';
import { localProxy, memberProxy } from '../../../workflows/runtime/activity-proxies.ts';
import { FINISHED, runLifecycle } from '../../../workflows/runtime/lifecycle.ts';

/** A lifecycle whose passes return whatever the test's fakes do. */
export const scripted = (subject) =>
  runLifecycle(subject, {
    converge: ({ inputs, wasReset }) => localProxy('Converge').converge(inputs, wasReset),
    finalize: async () => (await localProxy('Finalize').finalize()) ?? FINISHED,
  });

/** The same, in a run that has continued as new. */
export const scriptedAfterContinuing = (subject) =>
  workflowInfo().continuedFromExecutionRunId ? scripted(subject) : continueAsNew(subject);

/** The same, with an ordinary activity. A signal can wait many seconds for a local activity that is running. */
export const scriptedOnMember = (subject) =>
  runLifecycle(subject, { converge: ({ inputs }) => memberProxy('Converge').converge(inputs) });

/** The same, with a step whose summary begins like that of the lifecycle's own read. */
export const scriptedToRead = (subject) =>
  runLifecycle(subject, { converge: () => localProxy('Read the manual').converge() });
