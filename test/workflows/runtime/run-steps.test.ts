import { expect, test } from 'vitest';
import { fetchLatestRun } from '../../../temporal/run-steps.ts';
import { stallWith, startWorkflow, temporal } from '../../support/workflows/harness.ts';

test("a run's steps leave out its own summary and its bookkeeping, and show a failure", async () => {
  const observation = { requestDigest: 'a', inputsDigest: 'b', inputs: {} };
  const run = await startWorkflow('scriptedToRead', [{ kind: 'Cluster', name: 'east' }], {
    staticSummary: 'Cluster east',
    activities: {
      prepareAndObserve: () => observation,
      report: () => {},
      converge: stallWith('NoImage', 'add an image'),
    },
  });
  await run.untilEnded();
  expect(await fetchLatestRun(temporal, run.workflowId)).toMatchObject({
    status: 'FAILED',
    steps: [{ summary: 'Read the manual', state: 'failed', error: 'add an image' }],
  });
});
