// Prints the workflows as the one script that a Temporal worker loads.
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const { values } = parseArgs({ options: { 'stack-traces': { type: 'boolean' } } });
const pathOf = (file: string): string =>
  fileURLToPath(new URL(`../workflows/${file}`, import.meta.url));

const workflowsPath = pathOf('index.ts');
const { code } = await bundleWorkflowCode({
  workflowsPath,
  // These are loaded once for all runs, so no module of a workflow may keep state.
  preloadModules: values['stack-traces']
    ? [workflowsPath]
    : [workflowsPath, pathOf('without-stack-traces.ts')],
  logger: new DefaultLogger('ERROR'),
});
process.stdout.write(code);
