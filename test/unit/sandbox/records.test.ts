import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Processes } from '../../../src/sandbox/processes/processes.ts';
import { sandboxDown } from '../../../src/sandbox/sandbox.ts';
import { newSandboxFolder } from '../../support/sandbox/start.ts';

const INFO_OF_0_3 = {
  temporal: { address: '127.0.0.1:15001', ui: 'http://127.0.0.1:15002' },
  aws: {},
  proxyURL: 'http://127.0.0.1:15003',
  etcdURL: 'http://127.0.0.1:15004',
  members: ['member-1'],
  clouds: [],
  programs: { 'kube-apiserver': 'a', 'kube-controller-manager': 'b', kubectl: 'c' },
  pids: { worker: 4242 },
};

function folderWith(files) {
  const folder = newSandboxFolder();
  onTestFinished(() => rmSync(folder.root, { recursive: true }));
  for (const [file, value] of Object.entries(files)) folder.write(file, JSON.stringify(value));
  return folder;
}

test('a sandbox that release 0.3.0 started can be read and stopped', async () => {
  // No process has this start time, so none is signalled.
  const worker = { command: 'node', args: ['worker'], env: {}, pid: 4242, startedAt: 'long ago' };
  const folder = folderWith({ 'sandbox.json': INFO_OF_0_3, 'state/processes/worker.json': worker });
  expect(new Processes(folder).pids).toEqual(INFO_OF_0_3.pids);

  await sandboxDown(folder);

  expect(folder.info).toEqual({ ...INFO_OF_0_3, pids: {} });
});

test('a damaged sandbox.json is reported with its path and the field', () => {
  const folder = folderWith({ 'sandbox.json': { ...INFO_OF_0_3, members: 2 } });
  expect(() => folder.info).toThrow(/sandbox\.json \(members: .*delete /);
});

test.each([0, 1, -7])('a record with the pid %d is refused', (pid) => {
  const folder = folderWith({ 'state/processes/worker.json': { command: 'node', args: [], pid } });
  expect(() => new Processes(folder).pids).toThrow(/worker\.json \(pid: /);
});
