// What it costs to place an Application on a member that is as large as Kubernetes allows.
import { applications } from '../../src/api/application.ts';
import { table } from '../../src/cli/terminal/output.ts';
import { namespaces } from '../../src/kube/builtin.ts';
import { figureRow } from './figures.ts';
import { residentMegabytes, runAsInstalled } from './processes.ts';
import { allowProfiles, profiled } from './profiles.ts';
import { startStandIns } from './stand-ins/stand-ins.ts';
import { untilAll } from './until.ts';

const PODS = Number(process.env.BENCH_PODS ?? 150_000);
const PODS_PER_NODE = 30;
const SAMPLE_MS = 200;

const applicationIn = (region) => ({
  metadata: { namespace: 'team', name: region },
  spec: {
    environment: 'prod',
    regions: [region],
    replicas: 3,
    template: {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      spec: {
        selector: { matchLabels: { app: region } },
        template: {
          metadata: { labels: { app: region } },
          spec: {
            containers: [{ name: 'main', image: 'web:1', resources: { requests: { cpu: '1' } } }],
          },
        },
      },
    },
  },
});

export async function measureRoom(folder, signal) {
  await runAsInstalled(folder);
  await allowProfiles(folder);
  const hub = folder.client('hub').until(signal);
  const standIns = await startStandIns(signal);
  const size = { pods: PODS, nodes: Math.ceil(PODS / PODS_PER_NODE) };
  await standIns.join(hub, ['small'], { region: 'small' });
  await standIns.join(hub, ['large'], { region: 'large', size });
  await hub.create(namespaces, { metadata: { name: 'team' } });
  async function place(region) {
    await hub.create(applications, applicationIn(region));
    await untilAll(hub, applications, ({ status }) => status?.placement?.shares.length, signal);
  }

  await place('small');
  const { worker } = folder.info.pids;
  const samples = [residentMegabytes(worker)];
  const sampler = setInterval(() => samples.push(residentMegabytes(worker)), SAMPLE_MS);
  const startedAt = performance.now();
  await profiled(folder, 'room', () => place('large')).finally(() => clearInterval(sampler));
  const rows = [
    figureRow('seconds to place an Application', (performance.now() - startedAt) / 1000),
    figureRow('MB that this adds to the worker at most', Math.max(...samples) - samples[0], 100),
  ];
  console.log(`${table([[`A STAND-IN WITH ${PODS} PODS`, 'FIGURE', 'TARGET'], ...rows])}\n`);
}
