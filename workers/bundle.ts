import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { WorkflowBundle } from '@temporalio/worker';

export interface BundleOptions {
  /** Stack traces help to debug a workflow, but make every run slower. */
  withStackTraces: boolean;
}

/** Only a package has these files. A checkout bundles at each start, and so is never out of date. */
export const prebuiltBundleName = ({ withStackTraces }: BundleOptions): string =>
  withStackTraces ? 'workflows.debug.bundle.js' : 'workflows.bundle.js';

export async function bundleWorkflows(
  options: BundleOptions = { withStackTraces: false },
): Promise<WorkflowBundle> {
  const prebuilt = new URL(`../${prebuiltBundleName(options)}`, import.meta.url);
  return {
    code: existsSync(prebuilt) ? readFileSync(prebuilt, 'utf8') : await runBundler(options),
  };
}

/** The bundler runs in a process of its own, so that the worker does not keep webpack's memory. */
async function runBundler({ withStackTraces }: BundleOptions): Promise<string> {
  const bundler = fileURLToPath(new URL('../bin/bundle.ts', import.meta.url));
  const args = withStackTraces ? [bundler, '--stack-traces'] : [bundler];
  return (await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity })).stdout;
}
