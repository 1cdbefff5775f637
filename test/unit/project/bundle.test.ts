// Workflow code must be deterministic, so the bundle may hold only modules that do no I/O.
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { bundleWorkflows } from '../../../workers/bundle.ts';

const ROOT = join(import.meta.dirname, '../../..');

const { code } = await bundleWorkflows();
const sourceMap = code.slice(code.lastIndexOf('base64,') + 'base64,'.length);
const { sources, sourcesContent } = JSON.parse(Buffer.from(sourceMap, 'base64').toString());
const modules = sources.map((path, index) => ({
  path: relative(ROOT, path),
  text: sourcesContent[index],
}));
const isPackage = ({ path }) => path.includes('node_modules/');
const ours = modules.filter((module) => !isPackage(module) && module.path.endsWith('.ts'));

test("the bundle holds no package but Temporal's SDK and what that needs", () => {
  const names = modules
    .filter(isPackage)
    .map(({ path }) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)[1]);
  expect(new Set(names)).toEqual(
    new Set(['@temporalio/common', '@temporalio/workflow', 'long', 'ms', 'nexus-rpc']),
  );
});

test("the bundle holds only workflows, pure modules of src, and Temporal's contract", () => {
  expect(ours.length).toBeGreaterThan(30);
  const impure = ours.filter(
    ({ path, text }) =>
      !/^(workflows\/|src\/|temporal\/contract\.ts$)/.test(path) ||
      /from 'node:|\b(process\.env|fetch\(|require\()/.test(text),
  );
  expect(impure.map(({ path }) => path)).toEqual([]);
});
