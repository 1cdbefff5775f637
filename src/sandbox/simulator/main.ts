// The process that plays every machine of a sandbox. Its argument is the sandbox's folder.
import { createLogger } from '../../log.ts';
import { SandboxFolder } from '../folder.ts';
import { simulateKubelets } from './kubelets.ts';

const folder = new SandboxFolder(process.argv[2] ?? '.');
const log = createLogger('info');
const forever = new AbortController().signal;

for (const name of folder.info.members) simulateKubelets(folder.client(name), log, forever);
log.info('simulator started');
