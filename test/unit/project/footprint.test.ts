import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

/** The AWS packages that importing `module` loads. In a process of its own, since tests share theirs. */
function awsPackagesOf(module) {
  const script = `
    import { registerHooks } from 'node:module';
    const loaded = new Set();
    registerHooks({ resolve: (name, context, next) => (loaded.add(name), next(name, context)) });
    await import(process.argv[1]);
    console.log(JSON.stringify([...loaded]));`;
  const { href } = new URL(`../../../${module}`, import.meta.url);
  const loaded = execFileSync(process.execPath, ['--input-type=module', '--eval', script, href]);
  return JSON.parse(loaded.toString()).filter((name) => name.startsWith('@aws-sdk/'));
}

test('the AWS SDK is loaded by the AWS provider, and not at the start', () => {
  expect(awsPackagesOf('activities/providers/aws/provider.ts')).toContain('@aws-sdk/client-ec2');
  expect(awsPackagesOf('workers/worker.ts')).toEqual([]);
  expect(awsPackagesOf('workers/watcher/watcher.ts')).toEqual([]);
});
