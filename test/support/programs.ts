import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const projectPath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Runs a program to its end. Never rejects: the exit status is part of the result. */
export function run(command, args, { env = {}, input = '', cwd } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 64 * 1024 * 1024 };
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

export const runSlipway = (args, options) =>
  run(process.execPath, [projectPath('bin/slipway.js'), ...args], options);
