import { afterEach, describe, expect, test, vi } from 'vitest';
import { formatElapsed, printable, table } from '../../../src/cli/terminal/output.ts';
import { show } from '../../../src/cli/terminal/show.ts';
import { shellWord } from '../../../src/common/text.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { run } from '../../support/programs.ts';

describe('text from outside cannot run commands', () => {
  test('on the terminal', () =>
    expect(printable('a\u001b[2J\r\u009b\u202e\nb')).toBe('a\uFFFD[2J\uFFFD\uFFFD\uFFFD\nb'));

  test('in a shell line', async () => {
    const words = ['plain', 'two words', "it's", '$(echo no)', '`echo no`', '*', ''];
    const { stdout } = await run('sh', ['-c', `printf '%s\\n' ${words.map(shellWord).join(' ')}`]);
    expect(stdout).toBe(`${words.join('\n')}\n`);
  });
});

test('a table aligns its columns, keeps each row on one line and marks missing cells', () => {
  const rows = [
    ['NAME', 'NODES', 'MESSAGE'],
    ['a-long-name', 0, 'two\n  lines'],
    ['b', undefined, ''],
  ];
  expect(table(rows, '  ').split('\n')).toEqual([
    '  NAME          NODES   MESSAGE',
    '  a-long-name   0       two lines',
    '  b             -',
  ]);
});

test.each([
  [-5, '0.0s'],
  [4200, '4.2s'],
  [99_000, '99s'],
  [600_000, '10m'],
  [7_200_000, '2h'],
  [259_200_000, '3d'],
])('%d ms are shown as %s', (ms, text) => expect(formatElapsed(ms)).toBe(text));

describe('watching a view', () => {
  const options = { watch: true, output: 'json' };
  const outage = new ApiError(503, { message: 'unavailable' });

  afterEach(() => {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  });

  test('prints only changes, survives an outage, and ends with the exit code of the view', async () => {
    const log = vi.spyOn(console, 'log').mockReturnValue();
    const error = vi.spyOn(console, 'error').mockReturnValue();
    const fetchView = vi
      .fn()
      .mockResolvedValueOnce({ data: { step: 1 } })
      .mockRejectedValueOnce(outage)
      .mockResolvedValueOnce({ data: { step: 1 } })
      .mockResolvedValueOnce({ data: { step: 2 }, exitCode: 1 });

    await show(fetchView, options);

    expect(log.mock.calls).toEqual([['{"step":1}'], ['{"step":2}']]);
    expect(error.mock.calls).toEqual([['slipway: unavailable; still watching']]);
    expect(process.exitCode).toBe(1);
  });

  test('fails if the first read fails', () =>
    expect(show(() => Promise.reject(outage), options)).rejects.toBe(outage));
});
