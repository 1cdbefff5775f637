import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect } from 'vitest';
import { untilServing } from '../../src/sandbox/clusters/control-plane.ts';
import { freePort } from '../../src/sandbox/processes/ports.ts';
import { revive } from '../../src/sandbox/services.ts';
import { platformFixtures } from '../support/platforms.ts';
import { eventually, folder, launchOf, processes } from '../support/sandbox.ts';

export const WORKERS = ['worker', 'worker-2'];
const TARGETS = [...WORKERS, 'watcher', 'temporal', 'hub', 'member-1', 'member-2'];
/** Shorter than a Lease: the simulators ignore the idempotency tokens that cover a longer one. */
const LONGEST_FREEZE_MS = 6000;
const DROPPED_SHARE = { changes: 0.12, reads: 0.01 };

/** Numbers from 0 to 1, the same for the same words. */
function numbersOf(...words) {
  let drawn = 0;
  return () =>
    createHash('sha256')
      .update([...words, drawn++].join())
      .digest()
      .readUInt32BE() /
    2 ** 32;
}

export async function startSecondWorker() {
  const { args, ...launch } = launchOf('worker');
  await processes.start('worker-2', {
    ...launch,
    args: [...args, `--listen=127.0.0.1:${await freePort()}`],
  });
}

const timesLogged = (name, text) => processes.log(name).split(text).length - 1;

async function bringBack(name) {
  if (name === 'temporal' || name === 'watcher') return revive(folder, name);
  const starts = timesLogged(name, 'worker started');
  await processes.revive(name);
  if (!WORKERS.includes(name)) return untilServing(processes, name, folder.client(name).endpoint);
  return eventually(() => expect(timesLogged(name, 'worker started')).toBeGreaterThan(starts));
}

const BLOWS = {
  async killed(name) {
    await processes.kill(name);
    await bringBack(name);
  },
  async frozen(name, random) {
    process.kill(processes.pids[name], 'SIGSTOP');
    await sleep(500 + random() * (LONGEST_FREEZE_MS - 500));
    process.kill(processes.pids[name], 'SIGCONT');
  },
  async drained(name) {
    const stops = timesLogged(name, 'worker stopped');
    process.kill(processes.pids[name], 'SIGTERM');
    // A call whose answer the test holds back may take a minute to time out.
    await eventually(() => expect(processes.isRunning(name)).toBe(false));
    expect(timesLogged(name, 'worker stopped'), `${name} has drained`).toBe(stops + 1);
    await bringBack(name);
  },
};

/** The seed fixes the order of the blows. What each one lands on also depends on the machine's speed. */
export class Faults {
  counts = {};
  #seed;
  #wanted;
  #inTurn = pLimit(1);

  constructor(seed, wanted) {
    this.#seed = seed;
    this.#wanted = wanted;
  }

  get total() {
    return Object.values(this.counts).reduce((sum, count) => sum + count, 0);
  }

  get isOver() {
    return this.total >= this.#wanted;
  }

  #note(kind) {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  /** After the call has taken effect. */
  dropReplies(provider, gate) {
    const random = numbersOf(this.#seed, provider);
    gate.on('*', async (forward, _input, action) => {
      const answer = await forward();
      if (
        this.isOver ||
        random() >= DROPPED_SHARE[platformFixtures[provider].isWrite(action) ? 'changes' : 'reads']
      ) {
        return answer;
      }
      await answer.arrayBuffer();
      this.#note(`${provider} reply dropped`);
      return undefined;
    });
  }

  async strike() {
    const random = numbersOf(this.#seed, 'processes');
    const pick = (choices) => choices[Math.floor(random() * choices.length)];
    while (!this.isOver) {
      await sleep(random() * 2000);
      const name = pick(TARGETS);
      const blow = pick([
        'killed',
        'frozen',
        'frozen',
        ...(WORKERS.includes(name) ? ['drained'] : []),
      ]);
      await this.#inTurn(() => BLOWS[blow](name, random));
      this.#note(`${name.replace(/-\d$/, '')} ${blow}`);
    }
  }

  /** `before` sees the old database last. */
  wipeTemporal(before) {
    return this.#inTurn(async () => {
      await before();
      await processes.kill('temporal');
      for (const suffix of ['', '-wal', '-shm']) folder.remove(`state/temporal.db${suffix}`);
      await revive(folder, 'temporal');
      this.#note('Temporal wiped');
    });
  }
}
