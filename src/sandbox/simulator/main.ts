// The process that simulates every machine of a sandbox, and serves its Helm repository. Its
// argument is the sandbox's folder.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, required } from '../../common/failures.ts';
import { createLogger } from '../../common/log.ts';
import { startConnectProxy } from '../confinement/connect-proxy.ts';
import { SandboxFolder } from '../folder.ts';
import { vcenterOf } from '../platforms/vsphere.ts';
import { serveExampleCharts } from '../sources/example-charts.ts';
import { Booter } from './booter.ts';
import { simulateKubelets } from './kubernetes/kubelets.ts';
import { awsMachines } from './platforms/aws-machines.ts';
import { simulateHarvester } from './platforms/harvester-stand-in.ts';
import { vsphereMachines } from './platforms/vsphere-machines.ts';

const POLL_INTERVAL_MS = 700;

const folder = new SandboxFolder(required(process.argv[2], "the sandbox's folder"));
const { members, proxyURL, aws, clouds } = folder.info;
const log = createLogger('info');
const forever = new AbortController().signal;

for (const name of members) simulateKubelets(folder.client(name), log, forever);
const booter = new Booter(folder, log);
await startConnectProxy(Number(new URL(proxyURL).port), (endpoint) => booter.portOf(endpoint));
await serveExampleCharts(folder);
log.info('simulator started');

const machineListers = [];
if (aws.endpoint) machineListers.push(awsMachines(folder.client('hub'), aws.endpoint, forever));
if (clouds.includes('vsphere')) machineListers.push(vsphereMachines(vcenterOf(folder)));
if (clouds.includes('harvester')) {
  simulateKubelets(folder.client('harvester'), log, forever);
  machineListers.push(simulateHarvester(folder.client('harvester'), log, forever));
}
for (;;) {
  await Promise.all(machineListers.map((listMachines) => listMachines()))
    .then((machines) => booter.sync(machines.flat()))
    .catch((error: unknown) => log.warn({ error: messageOf(error) }, 'could not list machines'));
  await sleep(POLL_INTERVAL_MS);
}
