import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect } from 'vitest';
import { untilServing } from '../../src/sandbox/clusters/control-plane.ts';
import { freePort } from '../../src/sandbox/processes/ports.ts';
import { revive } from '../../src/sandbox/services.ts';
import { platformFixtures } from '../support/providers/fixtures.ts';
import { eventually, folder, launchOf, processes } from '../support/sandbox/sandbox.ts';

export const WORKERS = ['worker', 'worker-2'];
const TARGETS = [...WORKERS, 'watcher', 'temporal', 'hub', 'member-1', 'member-2'];
/** Shorter than a Lease. A longer freeze is safe only through idempotency tokens, which the simulators ignore. */
const LONGEST_FREEZE_MS = 6000;
const DROPPED_SHARE = { changes: 0.12, reads: 0.01 };

/** A generator of numbers from 0 to 1. The same words give the same sequence. */
function seededRandom(...words) {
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

async function restart(name) {
  if (name === 'temporal' || name === 'watcher') return revive(folder, name);
  const starts = timesLogged(name, 'worker started');
  await processes.revive(name);
  if (!WORKERS.includes(name)) return untilServing(processes, name, folder.client(name).endpoint);
  return eventually(() => expect(timesLogged(name, 'worker started')).toBeGreaterThan(starts));
}

const PROCESS_FAULTS = {
  async killed(name) {
    await processes.kill(name);
    await restart(name);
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
    await restart(name);
  },
};

/** The seed fixes the order of the faults. The work that each one interrupts also depends on the machine's speed. */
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

  #count(kind) {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  /** Drops some of a platform's replies, after the call has taken effect. */
  dropReplies(provider, gate) {
    const random = seededRandom(this.#seed, provider);
    gate.on('*', async (forward, _input, action) => {
      const answer = await forward();
      if (
        this.isOver ||
        random() >= DROPPED_SHARE[platformFixtures[provider].isWrite(action) ? 'changes' : 'reads']
      ) {
        return answer;
      }
      await answer.arrayBuffer();
      this.#count(`${provider} reply dropped`);
      return undefined;
    });
  }

  async disruptProcesses() {
    const random = seededRandom(this.#seed, 'processes');
    const pick = (choices) => choices[Math.floor(random() * choices.length)];
    while (!this.isOver) {
      await sleep(random() * 2000);
      const name = pick(TARGETS);
      const fault = pick([
        'killed',
        'frozen',
        'frozen',
        ...(WORKERS.includes(name) ? ['drained'] : []),
      ]);
      await this.#inTurn(() => PROCESS_FAULTS[fault](name, random));
      this.#count(`${name.replace(/-\d$/, '')} ${fault}`);
    }
  }

  /** Deletes Temporal's database. `before` runs just before that, while no other fault is under way. */
  wipeTemporal(before) {
    return this.#inTurn(async () => {
      await before();
      await processes.kill('temporal');
      for (const suffix of ['', '-wal', '-shm']) folder.remove(`state/temporal.db${suffix}`);
      await revive(folder, 'temporal');
      this.#count('Temporal wiped');
    });
  }
}
