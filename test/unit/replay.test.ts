import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { bundleWorkflows } from '../../workers/bundle.ts';
import * as workflows from '../../workflows/index.ts';
import { recordedIn } from '../support/recorded.ts';

const recorded = recordedIn('histories');

test('every workflow type has a recorded history', () => {
  const types = recorded.map(
    ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(types)).toEqual(new Set(Object.keys(workflows)));
});

test('the runs of every release replay on this code', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const results = await Array.fromAsync(
    Worker.runReplayHistories({ workflowBundle: await bundleWorkflows() }, recorded),
  );
  expect(results).toHaveLength(recorded.length);
  expect(
    results
      .filter(({ error }) => error)
      .map(({ workflowId, error }) => `${workflowId}: ${error.message}`),
  ).toEqual([]);
});
