import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { projectPath, run } from '../support/programs.ts';

async function succeed(cwd, command, ...args) {
  const { status, stdout, stderr } = await run(command, args, { cwd });
  expect(status, stderr).toBe(0);
  return stdout;
}

const SOURCES = {
  async 'npm pack'(folder) {
    await succeed(projectPath(''), 'npm', 'pack', '--pack-destination', folder);
    return join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.tgz')),
    );
  },
  // This installs the last commit.
  'a git URL': () => `git+${pathToFileURL(projectPath('')).href}`,
};

test.for(Object.keys(SOURCES))(
  'installed from %s, it runs the demo outside the checkout',
  async (source, { skip }) => {
    skip(source === 'a git URL' && !existsSync(projectPath('.git')), 'this is not a git checkout');
    const folder = mkdtempSync(join(tmpdir(), 'slipway-package-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'package.json'), '{}');
    await succeed(folder, 'npm', 'install', await SOURCES[source](folder));
    const installed = (path) => existsSync(join(folder, 'node_modules/slipway', path));
    const shipped = [
      'dist/workflows.bundle.js',
      'dist/build-name.txt',
      'deploy/chart/Chart.yaml',
      'CHANGELOG.md',
    ];
    expect([...shipped, 'workflows/index.ts'].filter(installed)).toEqual(shipped);
    expect(
      await succeed(folder, join(folder, 'node_modules/.bin/slipway'), 'demo', '--exit'),
    ).toContain('It worked');
  },
);
