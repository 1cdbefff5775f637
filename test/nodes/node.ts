import { spawn } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../../src/common/wait.ts';
import { projectPath, run } from '../support/programs.ts';
import { inNewCgroup, removeCgroup } from './cgroups.ts';
import { GATEWAY, newNodeAddress, plugIn } from './network.ts';

const PATH = '/opt/bin:/opt/kubernetes:/usr/sbin:/usr/bin';

/**
 * Starts a machine, in namespaces of its own, whose cloud-init is handed `userData`. `hosts` are
 * lines for its `/etc/hosts`. Its disk is in memory and goes with it; only `/var/log` is kept.
 */
export async function bootNode({
  id,
  folder,
  image,
  userData,
  nodeName,
  hosts,
  loopbackPorts,
  environment,
}) {
  const address = newNodeAddress();
  // A platform's ids may be long, and may hold any character.
  const hostname = `machine-${address.split('.').at(-1)}`;
  const [state, logs] = [folder.path('state', hostname), folder.path('logs/nodes', hostname)];
  for (const each of [state, logs]) mkdirSync(each, { recursive: true });
  // The kubelet looks its Node's name up for every Pod, and there is no DNS server to answer.
  const names = ['127.0.0.1 localhost', `${address} ${hostname} ${nodeName}`, ...hosts];
  const seed = {
    'user-data': userData,
    'meta-data': JSON.stringify({ 'instance-id': hostname }),
    hosts: `${names.join('\n')}\n`,
  };
  for (const [file, text] of Object.entries(seed)) writeFileSync(join(state, file), text);

  const consoleLog = openSync(join(logs, 'console.log'), 'a');
  writeFileSync(consoleLog, `${hostname} is ${id}, at ${address}\n`);
  const [command, ...args] = [
    ...inNewCgroup(hostname),
    ...'unshare --net --pid --mount --uts --ipc --cgroup --kill-child'.split(' '),
    'bash',
    projectPath('test/nodes/power-on.sh'),
    hostname,
    image,
    state,
    logs,
  ];
  const child = spawn(command, args, {
    env: { ...environment, PATH, ADDRESS: address, GATEWAY, PORTS: loopbackPorts.join(' ') },
    stdio: ['pipe', consoleLog, consoleLog],
  });
  closeSync(consoleLog);

  const children = `/proc/${child.pid}/task/${child.pid}/children`;
  const init = await waitFor(
    () => child.exitCode === null && readFileSync(children, 'utf8').trim(),
    {
      timeoutMs: 10_000,
      onTimeout: () => new Error(`${hostname} did not start; its console says why`),
    },
  );
  await plugIn(init);
  child.stdin.end();
  const isRunning = () => existsSync(`/proc/${init}`);
  let isDestroyed = false;

  return {
    hostname,
    address,
    /** Runs a program in the node. The exit status is part of the result. */
    run: (words, options) =>
      run('nsenter', ['--target', init, '--all', 'env', '-i', `PATH=${PATH}`, ...words], options),
    isRunning,
    /** The node's init exits only when a step of the boot fails. */
    hasFailed: () => !isDestroyed && !isRunning(),
    async destroy() {
      isDestroyed = true;
      // The kernel kills the rest of a namespace with its process 1.
      if (isRunning()) process.kill(Number(init), 'SIGKILL');
      await removeCgroup(hostname);
    },
  };
}
