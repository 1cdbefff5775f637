import type { Client } from '@temporalio/client';
import { startOnce } from './start-once.ts';

/**
 * One check of a Distribution's source for a new version. It has a workflow of its own, because it must
 * neither wait for a rollout nor interrupt one, and so that a settled Distribution needs no open run.
 */
export interface SourceCheck {
  namespace: string;
  name: string;
}

export const sourceCheckIdOf = ({ namespace, name }: SourceCheck): string =>
  `checksource/${namespace}/${name}`;

/** Does nothing if the last check is still running. */
export const startSourceCheck = (temporal: Client, check: SourceCheck): Promise<void> =>
  startOnce(temporal, 'checkSource', {
    workflowId: sourceCheckIdOf(check),
    // Nobody is waiting for it.
    priority: { fairnessKey: check.namespace, priorityKey: 5 },
    args: [check],
  });
