// An alias makes git run any shell command, which stands in for a program that misbehaves.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { runProgram } from '../../../../src/delivery/sources/run-program.ts';
import { projectPath, run } from '../../../support/programs.ts';

const cwd = mkdtempSync(join(tmpdir(), 'slipway-program-'));
afterAll(() => rmSync(cwd, { recursive: true }));

const LIMITS = { seconds: 300, memoryBytes: 2 ** 28, outputBytes: 2 ** 16 };

const shell = (script, { limits, ...options } = {}) =>
  runProgram('git', ['-c', `alias.run=!${script}`, 'run'], {
    cwd,
    signal: new AbortController().signal,
    limits: { ...LIMITS, ...limits },
    ...options,
  });

test('a program gets its input and the given environment, and none of ours', async () => {
  vi.stubEnv('SLIPWAY_TEST_TOKEN', 'secret');
  onTestFinished(() => vi.unstubAllEnvs());
  const script = 'cat; echo "$GIVEN,$SLIPWAY_TEST_TOKEN,$HOME"; echo failed >&2; exit 3';
  const result = await shell(script, { input: 'input\n', env: { GIVEN: '$(id)' } });
  expect({ ...result, stdout: result.stdout.toString() }).toEqual({
    status: 3,
    stdout: `input\n$(id),,${cwd}\n`,
    stderr: 'failed\n',
  });
});

test.for([
  ['seconds', 'sleep 600', { seconds: 0.1 }],
  ['outputBytes', 'yes', {}],
  ['fileBytes', 'trap "" XFSZ; yes > file', { fileBytes: 4096 }],
])('a program is stopped at the limit of %s', async ([limit, script, limits]) => {
  await expect(shell(script, { limits })).rejects.toMatchObject({ name: 'LimitExceeded', limit });
});

test("an abort ends the program's children too", async () => {
  const stop = new AbortController();
  const running = shell('sleep 600 & echo $! > pid; wait', { signal: stop.signal });
  const patiently = { timeout: 60_000 };
  const pid = await vi.waitFor(
    () => /^\d+(?=\n)/.exec(readFileSync(join(cwd, 'pid'), 'utf8'))[0],
    patiently,
  );
  stop.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  await expect
    .poll(async () => (await run('ps', ['-o', 'stat=', '-p', pid])).stdout, patiently)
    .toMatch(/^\s*(Z|$)/);
});

test('a worker that lacks a program stalls, and installs nothing', async () => {
  const script = `
    const { findProgram } = await import(${JSON.stringify(projectPath('src/delivery/sources/program-paths.ts'))});
    await findProgram('kustomize').catch(({ reason, message }) => console.log(reason, message));`;
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], {
    env: { PATH: cwd },
  });
  expect(stdout).toMatch(
    /^ProgramMissing this source needs kustomize, .* install kustomize 5\.8\.1/,
  );
});
