// Prints the workflows as the one script that a Temporal worker loads.
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const workflowsPath = fileURLToPath(new URL('../workflows/index.ts', import.meta.url));
const { code } = await bundleWorkflowCode({
  workflowsPath,
  // Loaded once for all runs, so no module of a workflow may keep state.
  preloadModules: [workflowsPath],
  logger: new DefaultLogger('ERROR'),
});
process.stdout.write(code);
