// The process that plays every machine of a sandbox. Its argument is the sandbox's folder.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../common/failures.ts';
import { createLogger } from '../../common/log.ts';
import { startConnectProxy } from '../confinement/connect-proxy.ts';
import { SandboxFolder } from '../folder.ts';
import { vcenterOf } from '../platforms/vsphere.ts';
import { Booter } from './booter.ts';
import { simulateKubelets } from './kubernetes/kubelets.ts';
import { awsMachines } from './platforms/aws-machines.ts';
import { simulateHarvester } from './platforms/harvester-stand-in.ts';
import { vsphereMachines } from './platforms/vsphere-machines.ts';

const LOOK_FOR_MACHINES_MS = 700;

const folder = new SandboxFolder(process.argv[2] ?? '.');
const { members, proxyURL, aws, clouds } = folder.info;
const log = createLogger('info');
const forever = new AbortController().signal;

for (const name of members) simulateKubelets(folder.client(name), log, forever);
const booter = new Booter(folder, log);
await startConnectProxy(Number(new URL(proxyURL).port), (endpoint) => booter.portOf(endpoint));
log.info('simulator started');

const platforms = [];
if (aws.endpoint) platforms.push(awsMachines(folder.client('hub'), aws.endpoint, forever));
if (clouds.includes('vsphere')) platforms.push(vsphereMachines(vcenterOf(folder)));
if (clouds.includes('harvester')) {
  simulateKubelets(folder.client('harvester'), log, forever);
  platforms.push(simulateHarvester(folder.client('harvester'), log, forever));
}
for (;;) {
  await Promise.all(platforms.map((listMachines) => listMachines()))
    .then((machines) => booter.sync(machines.flat()))
    .catch((error: unknown) => log.warn({ error: messageOf(error) }, 'could not list machines'));
  await sleep(LOOK_FOR_MACHINES_MS);
}
