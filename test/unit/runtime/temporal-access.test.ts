import { getEventListeners, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { exitAfter } from '../../../src/cli/serve/exit-deadline.ts';
import { createLogger } from '../../../src/common/log.ts';
import { connect, disconnect, longPoll } from '../../../temporal/connection.ts';
import { fetchOtherHub, OtherHub } from '../../../temporal/hub-presence.ts';
import { temporalSettings } from '../../../temporal/settings.ts';
import { runTogether } from '../../../workers/run-together.ts';
import { withLatestCredentials } from '../../../workers/temporal-credentials.ts';

const log = createLogger('silent');

function useFakeTimers() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
}

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-credentials-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

describe("Temporal's credentials", () => {
  test('come only from their folder if there is one, without the line break that an editor adds', () => {
    const settings = temporalSettings({
      SLIPWAY_TEMPORAL_CREDENTIALS: folderWith({
        TEMPORAL_API_KEY: 'new\r\n',
        TEMPORAL_ADDRESS: 'elsewhere.invalid:7233',
      }),
      TEMPORAL_ADDRESS: 'temporal.invalid:7233',
      TEMPORAL_API_KEY: 'old',
      TEMPORAL_TLS_SERVER_NAME: 'removed.invalid',
    });
    expect(settings).toMatchObject({ address: 'temporal.invalid:7233', apiKey: 'new' });
    expect(settings.tls.serverNameOverride).toBeUndefined();
  });

  test('do not look changed once a client has used them', async () => {
    const env = { TEMPORAL_ADDRESS: '127.0.0.1:1', TEMPORAL_API_KEY: 'key' };
    const settings = temporalSettings(env);
    await disconnect(connect(settings));
    expect(settings).toEqual(temporalSettings(env));
  });

  test('restart the work when a file changes, and not when it is unchanged or unreadable', async () => {
    useFakeTimers();
    const file = join(folderWith({ 'ca.crt': 'first' }), 'ca.crt');
    const stop = new AbortController();
    const used = [];
    const running = withLatestCredentials(
      () => temporalSettings({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: file }),
      { log, signal: stop.signal },
      async ({ tls }, signal) => {
        used.push(String(tls.serverRootCACertificate));
        await once(signal, 'abort');
      },
    );
    for (const change of [() => {}, () => rmSync(file), () => writeFileSync(file, 'second')]) {
      expect(used).toEqual(['first']);
      change();
      await vi.advanceTimersByTimeAsync(10_000);
    }
    stop.abort();
    await running;
    expect(used).toEqual(['first', 'second']);
  });
});

describe('another hub in the Temporal namespace', () => {
  const serverWith = (secondsAgo) => ({
    options: {},
    withDeadline: (_deadline, call) => call(),
    workflowService: {
      describeTaskQueue: async () => ({
        pollers: Object.entries(secondsAgo).map(([identity, seconds]) => ({
          identity,
          lastAccessTime: { seconds: Date.now() / 1000 - seconds },
        })),
      }),
    },
  });

  test.for([
    ['is none if only this hub polls', { m: 1 }, undefined],
    ['keeps the namespace if it was there first', { z: 10 }, 'z'],
    ['keeps it if both began together and its id is lower', { m: 1, a: 1 }, 'a'],
    ['gives way if both began together and its id is higher', { z: 1, m: 1 }, undefined],
    ['does not count once it has been silent for a minute', { a: 60 }, undefined],
  ])('%s', async ([, polls, expected]) => {
    expect((await fetchOtherHub(serverWith(polls), 'm'))?.identity).toBe(expected);
  });

  const afterPollsAt = (...seconds) => {
    const other = new OtherHub();
    for (const each of seconds) other.update({ identity: 'a', polledAt: each * 1000 });
    return other.update(undefined)?.identity;
  };

  test('is forgotten if it had stopped, as before a restore', () => {
    expect(afterPollsAt(0, 0, 15)).toBeUndefined();
  });

  test('is not forgotten if it was seen at work, although it falls silent', () => {
    expect(afterPollsAt(0, 15, 30, 45)).toBe('a');
  });
});

test('a process exits if its work does not stop in time, and stays if it does', async () => {
  useFakeTimers();
  const exit = vi.spyOn(process, 'exit').mockImplementation(() => {});
  onTestFinished(() => exit.mockRestore());
  const [prompt, stuck] = [new AbortController(), new AbortController()];
  const cancel = exitAfter(prompt.signal, 1000, log);
  exitAfter(stuck.signal, 1000, log);
  prompt.abort();
  cancel();
  await vi.advanceTimersByTimeAsync(5000);
  expect(exit).not.toHaveBeenCalled();
  stuck.abort();
  await vi.advanceTimersByTimeAsync(1000);
  expect(exit).toHaveBeenCalledExactlyOnceWith(1);
});

test('a long poll ends with its signal, and leaves no listener on it', async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, timeoutMs: 1000 };
  let given;
  const temporal = {
    withDeadline: (_deadline, call) => call(),
    withAbortSignal(signal, call) {
      given = signal;
      signal.addEventListener('abort', () => {});
      return call();
    },
  };
  await longPoll(temporal, async () => {}, options);
  expect(getEventListeners(stop.signal, 'abort')).toEqual([]);

  const waiting = longPoll(temporal, () => once(given, 'abort'), options);
  stop.abort();
  await waiting;
  expect(given.aborted).toBe(true);
});

test('a worker that has failed ends the process, although it never finishes stopping', async () => {
  useFakeTimers();
  let state = 'RUNNING';
  const worker = { getState: () => state, runUntil: () => new Promise(() => {}) };
  const onFailed = vi.fn();
  void runTogether([worker], { signal: new AbortController().signal, onFailed });
  await vi.advanceTimersByTimeAsync(5000);
  expect(onFailed).not.toHaveBeenCalled();
  state = 'FAILED';
  await vi.advanceTimersByTimeAsync(5000);
  expect(onFailed).toHaveBeenCalledWith(expect.any(Error));
});
