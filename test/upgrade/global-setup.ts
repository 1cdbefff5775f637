// Starts this checkout's sandbox, and hands it to release 0.3.0 before it has a member or any work.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BUILD_RECORD } from '../../src/install/build-record.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { registerMember, startMember } from '../../src/sandbox/clusters/members.ts';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { startSimulator } from '../../src/sandbox/services.ts';
import { newSandboxFolder, startSandbox, teardownOf } from '../support/sandbox/start.ts';
import { checkOutOldRelease, OLD, oldLauncherIn, startPart, succeed } from './old-release.ts';

const REGIONS = { 'member-1': 'east', 'member-2': 'west' };

export default async function setup(project) {
  const folder = newSandboxFolder();
  const checkout = mkdtempSync(join(tmpdir(), 'slipway-0.3.0-'));
  project.provide('sandbox', folder.root);
  const stopSandbox = teardownOf(folder);
  const tearDown = () => stopSandbox().finally(() => rmSync(checkout, { recursive: true }));
  try {
    const starts = [
      checkOutOldRelease(checkout),
      startSandbox(folder, { members: 0, clouds: ['aws', 'harvester'] }),
    ];
    await Promise.allSettled(starts);
    await Promise.all(starts);
    await handToOldRelease(folder, oldLauncherIn(checkout));
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}

async function handToOldRelease(folder, launcher) {
  const processes = new Processes(folder);
  const hub = folder.client('hub');
  for (const name of ['worker', 'watcher', 'simulator']) await processes.kill(name);
  await hub.delete(configMaps, BUILD_RECORD);
  await succeed(process.execPath, [launcher, 'install', '--cluster-api'], {
    env: { KUBECONFIG: folder.hubKubeconfig },
  });
  for (const [part, name] of Object.entries(OLD)) {
    await startPart(folder, processes, { part, launcher, name });
  }

  const members = Object.keys(REGIONS);
  folder.info = { ...folder.info, members };
  const endpoints = await Promise.all(members.map((name) => startMember(folder, name)));
  await startSimulator(folder);
  await Promise.all(
    members.map((name, index) => registerMember(hub, name, REGIONS[name], endpoints[index])),
  );
  hub.close();
}
