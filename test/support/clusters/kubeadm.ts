import { expect } from 'vitest';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { run } from '../programs.ts';

let programs;

export async function validateWithKubeadm(configuration) {
  programs ??= await findPrograms(['kubeadm']);
  // Through cat, because a child's standard input is a socket, which /dev/stdin cannot open.
  return run('sh', ['-c', 'cat | "$0" config validate --config /dev/stdin', programs.kubeadm], {
    input: configuration,
  });
}

export async function expectKubeadmAccepts(configuration) {
  const { status, stderr } = await validateWithKubeadm(configuration);
  expect(status, stderr).toBe(0);
}
