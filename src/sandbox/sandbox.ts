import pLimit from 'p-limit';
import { SOURCE_PROGRAMS } from '../delivery/sources/program-paths.ts';
import { install } from '../install/install.ts';
import { KubeClient } from '../kube/client.ts';
import { renderKubeconfig } from '../kube/stored-kubeconfig.ts';
import { findPrograms } from '../toolchain/programs.js';
import { findVcsim } from '../toolchain/vcsim.ts';
import { startControlPlane } from './clusters/control-plane.ts';
import { registerMember, startMember } from './clusters/members.ts';
import type { Cloud, SandboxFolder } from './folder.ts';
import { createAwsAccount, startAws } from './platforms/aws.ts';
import { turnOnBackups } from './platforms/backups.ts';
import {
  createHarvesterAccount,
  startHarvester,
  untilHarvesterIsAvailable,
} from './platforms/harvester.ts';
import { createVsphereAccount, startVsphere } from './platforms/vsphere.ts';
import { freePort } from './processes/ports.ts';
import { Processes } from './processes/processes.ts';
import {
  linkPrograms,
  revive,
  startEgressProxy,
  startEtcd,
  startSimulator,
  startSlipway,
  startTemporal,
  type Restartable,
} from './services.ts';
import { offerExampleCharts } from './sources/example-charts.ts';

export interface SandboxOptions {
  members: number;
  clouds: Cloud[];
  /** Gives every account a bucket in the AWS simulator, which must be among `clouds`. */
  backups?: boolean;
  onProgress?: (milestone: string) => void;
  /** Aborting it stops the start, and leaves nothing running. */
  signal?: AbortSignal;
}

const CREATE_ACCOUNT = {
  aws: createAwsAccount,
  vsphere: createVsphereAccount,
  harvester: createHarvesterAccount,
};

/** An API server that gets too little CPU while it starts exits, so only a few start at once. */
const MEMBERS_STARTING_AT_ONCE = 3;

/** Returns once every member is Ready. If that fails, no process is left. */
export async function sandboxUp(folder: SandboxFolder, options: SandboxOptions): Promise<void> {
  const processes = new Processes(folder);
  if (processes.names.some((name) => processes.isRunning(name))) {
    throw new Error(
      `a sandbox is running in ${folder.root}; stop it with "slipway sandbox down --dir ${folder.root}", or choose another --dir`,
    );
  }
  folder.clear();
  // Killing the processes makes the steps that wait for them fail. The catch below reports that.
  const stop = (): void => {
    sandboxDown(folder).catch(() => undefined);
  };
  options.signal?.addEventListener('abort', stop);
  try {
    await start(folder, options);
    options.signal?.throwIfAborted();
    folder.info = { ...folder.info, pids: processes.pids };
  } catch (error) {
    await sandboxDown(folder);
    throw error;
  } finally {
    options.signal?.removeEventListener('abort', stop);
  }
}

async function start(
  folder: SandboxFolder,
  { members, clouds, backups, onProgress, signal }: SandboxOptions,
): Promise<void> {
  const hasAws = clouds.includes('aws');
  const {
    temporal,
    etcd,
    moto_server: moto,
    helm,
    kustomize,
    git,
    ...programs
  } = await findPrograms([
    'temporal',
    'etcd',
    'kube-apiserver',
    'kube-controller-manager',
    'kubectl',
    ...SOURCE_PROGRAMS,
    ...(hasAws ? (['moto_server'] as const) : []),
  ]);
  const vcsim = clouds.includes('vsphere') && (await findVcsim());
  signal?.throwIfAborted();
  const address = async (): Promise<string> => `127.0.0.1:${await freePort()}`;
  const names = Array.from({ length: members }, (_, index) => `member-${index + 1}`);
  folder.info = {
    temporal: { address: await address(), ui: `http://${await address()}` },
    aws: { endpoint: hasAws ? `http://${await address()}` : undefined },
    proxyURL: `http://${await address()}`,
    egressURL: `http://${await address()}`,
    etcdURL: `http://${await address()}`,
    chartsURL: `http://${await address()}`,
    members: names,
    clouds,
    programs,
    pids: {},
  };

  linkPrograms(folder, { helm, kustomize, git });
  await awaitAll([startEgressProxy(folder), startEtcd(folder, etcd)]);
  const limited = pLimit(MEMBERS_STARTING_AT_ONCE);
  const announce = async <T>(task: Promise<T>, milestone: string): Promise<T> => {
    const result = await task;
    onProgress?.(milestone);
    return result;
  };
  const [hub, endpoints] = await awaitAll([
    announce(startHub(folder), 'The hub is up, with Slipway installed'),
    awaitAll(names.map((name) => limited(() => startMember(folder, name)))),
    announce(startTemporal(folder, temporal), 'Temporal is up'),
    hasAws && announce(startAws(folder, moto), 'The AWS simulator is up'),
    vcsim &&
      announce(
        address().then((server) => startVsphere(folder, vcsim, server)),
        'The vCenter simulator is up',
      ),
    clouds.includes('harvester') &&
      announce(
        limited(() => startHarvester(folder)),
        'The Harvester stand-in is up',
      ),
  ]);
  await awaitAll([
    startSlipway(folder, hub),
    startSimulator(folder),
    offerExampleCharts(folder, hub),
    ...clouds.map((cloud) => CREATE_ACCOUNT[cloud](folder, hub)),
  ]);
  if (backups) await turnOnBackups(folder, hub);
  onProgress?.('The worker and the watcher are running');
  await awaitAll(
    endpoints.map((endpoint, index) =>
      registerMember(hub, `member-${index + 1}`, index % 2 === 0 ? 'east' : 'west', endpoint),
    ),
  );
  if (clouds.includes('harvester')) await untilHarvesterIsAvailable(folder);
  if (members > 0) onProgress?.(`Registered and approved: ${names.join(', ')}`);
  hub.close();
}

async function startHub(folder: SandboxFolder): Promise<KubeClient> {
  const endpoint = await startControlPlane(folder, 'hub', { runsWorkloads: false });
  folder.write('hub.kubeconfig', renderKubeconfig('hub', endpoint));
  const hub = KubeClient.to(endpoint);
  await install(hub, { clusterApi: true, autoscaling: true });
  return hub;
}

/** Like `Promise.all`, but fails only once every task has ended, so that no process starts after the clean-up. */
async function awaitAll<const T extends readonly unknown[]>(
  tasks: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}

/** Stops every process and deletes its data. The logs are kept. */
export async function sandboxDown(folder: SandboxFolder): Promise<void> {
  if (!folder.exists) return;
  const processes = new Processes(folder);
  // The simulator goes first, because it starts other processes.
  await processes.kill('simulator');
  await Promise.all(processes.names.map((name) => processes.kill(name)));
  folder.remove('state');
  folder.info = { ...folder.info, pids: {} };
}

export async function sandboxRestart(folder: SandboxFolder, name: Restartable): Promise<void> {
  if (!(name in folder.info.pids)) {
    throw new Error(`the sandbox in ${folder.root} is down; start it with "slipway sandbox up"`);
  }
  await new Processes(folder).kill(name);
  await revive(folder, name);
}
