// Starts the sandbox's servers, and Slipway's own processes.
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connect, disconnect, withDeadline } from '../../temporal/connection.ts';
import { required } from '../common/failures.ts';
import { fetchCurrentBuild } from '../install/build-record.ts';
import { SERVICE_ACCOUNT } from '../install/roles.ts';
import type { KubeClient } from '../kube/client.ts';
import { renderKubeconfig } from '../kube/stored-kubeconfig.ts';
import { EGRESS_PROXY } from './confinement/settings.ts';
import type { SandboxFolder } from './folder.ts';
import { awsEnvironment } from './platforms/aws.ts';
import { freePort } from './processes/ports.ts';
import { Processes } from './processes/processes.ts';

export type Restartable = 'worker' | 'watcher' | 'temporal';

const LAUNCHER = fileURLToPath(new URL('../../bin/slipway.js', import.meta.url));
const SIMULATOR = fileURLToPath(
  new URL(`./simulator/main${extname(import.meta.url)}`, import.meta.url),
);
const YEAR_SECONDS = 365 * 24 * 60 * 60;

const respondsOk = async (url: string): Promise<boolean> =>
  (await fetch(url, { signal: AbortSignal.timeout(5000) })).ok;

export async function startEgressProxy(folder: SandboxFolder): Promise<void> {
  const processes = new Processes(folder);
  const args = [EGRESS_PROXY, required(folder.info.egressURL, "the egress proxy's URL")];
  await startAndAwaitLog(processes, 'egress', () =>
    processes.start('egress', { command: process.execPath, args, cwd: folder.root }),
  );
}

export async function startEtcd(folder: SandboxFolder, command: string): Promise<void> {
  const { etcdURL } = folder.info;
  const peerURL = `http://127.0.0.1:${await freePort()}`;
  const processes = new Processes(folder);
  await processes.start('etcd', {
    command,
    args: [
      `--data-dir=${folder.path('state/etcd')}`,
      `--listen-client-urls=${etcdURL}`,
      `--advertise-client-urls=${etcdURL}`,
      `--listen-peer-urls=${peerURL}`,
      `--initial-advertise-peer-urls=${peerURL}`,
      `--initial-cluster=default=${peerURL}`,
    ],
  });
  await processes.untilReady('etcd', () => respondsOk(`${etcdURL}/health`));
}

export async function startTemporal(folder: SandboxFolder, command: string): Promise<void> {
  const { address, ui } = folder.info.temporal;
  const options = {
    ip: '127.0.0.1',
    port: new URL(`http://${address}`).port,
    'ui-port': new URL(ui).port,
    'db-filename': folder.path('state/temporal.db'),
  };
  await new Processes(folder).start('temporal', {
    command,
    args: [
      'server',
      'start-dev',
      ...Object.entries(options).map(([flag, value]) => `--${flag}=${value}`),
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=NORMAL',
      // Temporal keeps priorities only within a partition.
      '--dynamic-config-value=matching.numTaskqueueReadPartitions=1',
      '--dynamic-config-value=matching.numTaskqueueWritePartitions=1',
    ],
    env: { GOGC: '400' },
  });
  await untilTemporalServes(folder);
}

async function untilTemporalServes(folder: SandboxFolder): Promise<void> {
  const temporal = connect({ address: folder.info.temporal.address, namespace: 'default' });
  const count = (): Promise<unknown> => withDeadline(temporal, () => temporal.workflow.count());
  await new Processes(folder).untilReady('temporal', count).finally(() => disconnect(temporal));
}

const PROGRAM_LINKS = 'state/bin';

/** Puts programs on the PATH of the worker and the watcher, which never install one themselves. */
export function linkPrograms(folder: SandboxFolder, paths: Record<string, string>): void {
  mkdirSync(folder.path(PROGRAM_LINKS), { recursive: true });
  for (const [name, path] of Object.entries(paths)) {
    symlinkSync(path, folder.path(PROGRAM_LINKS, name));
  }
}

/** Starts the worker and the watcher, with no more rights than `slipway install` gives them. */
export async function startSlipway(folder: SandboxFolder, hub: KubeClient): Promise<void> {
  const { status } = await hub.send<{ status: { token: string } }>({
    method: 'POST',
    path: `/api/v1/namespaces/${SERVICE_ACCOUNT.namespace}/serviceaccounts/${SERVICE_ACCOUNT.name}/token`,
    body: { spec: { expirationSeconds: YEAR_SECONDS } },
  });
  const kubeconfig = renderKubeconfig('hub', {
    ...hub.endpoint,
    credentials: { token: status.token },
  });
  const env = {
    PATH: [folder.path(PROGRAM_LINKS), process.env.PATH].join(delimiter),
    KUBECONFIG: folder.write('state/slipway.kubeconfig', kubeconfig),
    TEMPORAL_ADDRESS: folder.info.temporal.address,
    // Without this, a process that is restarted after an edit to the sources would be another build, and would not work.
    SLIPWAY_BUILD: required(await fetchCurrentBuild(hub), "the hub's build record"),
    // With no simulator, AWS is a closed port, so that no account can reach the real one.
    ...awsEnvironment(folder.info.aws.endpoint ?? `http://127.0.0.1:${await freePort()}`),
  };
  const shortIntervals = [
    '--probe-interval=2',
    '--offline-after=8',
    '--resync-interval=10',
    '--inventory-interval=2',
  ];
  const processes = new Processes(folder);
  const start = async (name: string, options: string[]): Promise<void> => {
    const listen = `127.0.0.1:${await freePort()}`;
    folder.info = {
      ...folder.info,
      endpoints: { ...folder.info.endpoints, [name]: `http://${listen}` },
    };
    const args = [LAUNCHER, name, ...options, `--listen=${listen}`];
    await startAndAwaitLog(processes, name, () =>
      processes.start(name, { command: process.execPath, args, env }),
    );
  };
  await Promise.all([start('worker', []), start('watcher', shortIntervals)]);
}

export async function startSimulator(folder: SandboxFolder): Promise<void> {
  const processes = new Processes(folder);
  const { endpoint } = folder.info.aws;
  const launch = {
    command: process.execPath,
    args: [SIMULATOR, folder.root],
    env: endpoint ? awsEnvironment(endpoint) : {},
  };
  await startAndAwaitLog(processes, 'simulator', () => processes.start('simulator', launch));
}

/** Starts a process that was killed, and waits until it serves again. */
export async function revive(folder: SandboxFolder, name: Restartable): Promise<void> {
  const processes = new Processes(folder);
  if (name === 'temporal') {
    await processes.revive(name);
    await untilTemporalServes(folder);
  } else {
    await startAndAwaitLog(processes, name, () => processes.revive(name));
  }
  folder.info = { ...folder.info, pids: processes.pids };
}

/** Starts a process, and waits until it logs "<name> started". */
async function startAndAwaitLog(
  processes: Processes,
  name: string,
  start: () => Promise<void>,
): Promise<void> {
  const earlier = processes.log(name).length;
  await start();
  await processes.untilReady(name, () =>
    Promise.resolve(processes.log(name).includes(`${name} started`, earlier)),
  );
}
