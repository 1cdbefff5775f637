// Gives each file its sandbox to itself. Vitest cannot: projects that run together share their workers.
import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, inject } from 'vitest';
import { waitFor } from '../../src/common/wait.ts';

const TIMEOUT_MS = 15 * 60_000;
// Named for this run, since one that was interrupted leaves its lock in a borrowed sandbox.
const lock = join(inject('sandbox'), 'state', `turn-${process.ppid}`);

function tryToLock() {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
    return false;
  }
}

beforeAll(async () => {
  await waitFor(tryToLock, {
    timeoutMs: TIMEOUT_MS,
    intervalMs: 100,
    onTimeout: () => new Error(`another file still holds ${lock}`),
  });
  return () => rmdirSync(lock);
}, TIMEOUT_MS + 1000);
