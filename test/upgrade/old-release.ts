// Release 0.3.0, taken from the repository's history.
import { mkdirSync } from 'node:fs';
import { projectPath, run } from '../support/programs.ts';

export const COMMIT = '8a6d8f0';

export const OLD = { worker: 'old-worker', watcher: 'old-watcher' };

export const oldLauncherIn = (root) => `${root}/bin/slipway.js`;

export async function succeed(command, args, options) {
  const { status, stderr } = await run(command, args, options);
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed: ${stderr}`);
}

/** False in a shallow clone, and outside of git. */
export async function hasOldRelease() {
  const args = ['cat-file', '-e', `${COMMIT}^{commit}`];
  return (await run('git', args, { cwd: projectPath('') })).status === 0;
}

export async function checkOutOldRelease(root) {
  mkdirSync(root, { recursive: true });
  const archive = `${root}/release.tar`;
  await succeed('git', ['archive', `--output=${archive}`, COMMIT], { cwd: projectPath('') });
  await succeed('tar', ['-xf', archive], { cwd: root });
  // The old release installs its own dependencies when it runs its first command.
  await succeed(process.execPath, [oldLauncherIn(root), '--version']);
}

/** Starts the worker or the watcher as the sandbox does, but from `launcher` and under that code's own build name. */
export function startPart(folder, processes, { part, launcher, name = part }) {
  const { command, args, env } = JSON.parse(folder.read(`state/processes/${part}.json`));
  // The old release runs beside the new, so it cannot have the same port. It also lacks one option.
  const options = args
    .slice(1)
    .filter((arg) => name === part || !/^--(listen|inventory-interval)/.test(arg));
  return processes.start(name, {
    command,
    args: [launcher, ...options],
    env: { ...env, SLIPWAY_BUILD: undefined },
  });
}
