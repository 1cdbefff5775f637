import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { WorkflowBundle } from '@temporalio/worker';

/** Only a package has it. A checkout bundles at each start, and so is never out of date. */
export const PREBUILT_BUNDLE = 'workflows.bundle.js';

/** The SDK takes a stack trace for every promise, which is much of what a short workflow costs. */
const NO_STACKS = 'Error.stackTraceLimit = 0;';

export async function bundleWorkflows({ withStacks = true } = {}): Promise<WorkflowBundle> {
  const prebuilt = new URL(`../${PREBUILT_BUNDLE}`, import.meta.url);
  const code = existsSync(prebuilt) ? readFileSync(prebuilt, 'utf8') : await bundleApart();
  return {
    code: withStacks ? code : code.replace(/^\/\/# sourceMappingURL=/m, `${NO_STACKS}\n$&`),
  };
}

/** In a process of its own, which takes webpack's memory with it. */
async function bundleApart(): Promise<string> {
  const bundler = fileURLToPath(new URL('../bin/bundle.ts', import.meta.url));
  return (await promisify(execFile)(process.execPath, [bundler], { maxBuffer: Infinity })).stdout;
}
