import { expect } from 'vitest';
import { findPrograms } from '../../src/toolchain/programs.js';
import { run } from './cli.ts';

let programs;

export async function validateWithKubeadm(configuration, ...flags) {
  programs ??= await findPrograms(['kubeadm']);
  // Through cat, because a child's standard input is a socket, which /dev/stdin cannot open.
  return run(
    'sh',
    ['-c', 'cat | "$0" config validate --config /dev/stdin "$@"', programs.kubeadm, ...flags],
    { input: configuration },
  );
}

export async function expectKubeadmAccepts(configuration, ...flags) {
  const { status, stderr } = await validateWithKubeadm(configuration, ...flags);
  expect(status, stderr).toBe(0);
}
