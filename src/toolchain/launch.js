// This file and its imports are plain JavaScript, because they run on Node 20 to find Node 24.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findPrograms } from './programs.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const runsTypeScript = Number.parseInt(process.versions.node, 10) >= 24;

/** Whether this process can load Slipway as it is. */
export function isReady() {
  return runsTypeScript && dependenciesAreCurrent();
}

/**
 * Installs what is missing, runs the command under Node 24, and exits with the command's status.
 * @param {string} command
 * @param {string[]} args
 */
export async function launch(command, args) {
  try {
    const node = runsTypeScript ? process.execPath : (await findPrograms(['node'])).node;
    const path = [dirname(node), join(root, 'node_modules', '.bin'), process.env.PATH];
    const env = { ...process.env, PATH: path.join(delimiter) };
    if (!dependenciesAreCurrent()) await installDependencies(env);
    process.exitCode = await run(command, args, { env, stdio: 'inherit' });
  } catch (error) {
    console.error(`slipway: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
  }
}

function dependenciesAreCurrent() {
  /** @param {string} file */
  const modifiedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return modifiedAt('node_modules/.package-lock.json') >= modifiedAt('package-lock.json');
}

/** @param {NodeJS.ProcessEnv} env */
async function installDependencies(env) {
  console.error('Installing npm dependencies');
  // No dependency needs its install scripts, and Slipway's own script would build the whole package.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'];
  const status = await run('npm', args, { cwd: root, env, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`npm ci failed in ${root}; its output above says why`);
}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} options
 * @returns {Promise<number>} the exit status, as a shell would report it
 */
async function run(command, args, options) {
  const child = spawn(command, args, options);
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  await once(child, 'exit');
  return child.signalCode ? 128 + constants.signals[child.signalCode] : (child.exitCode ?? 1);
}
