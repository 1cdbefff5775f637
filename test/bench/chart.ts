// A chart through Slipway beside `helm install` on every member at once, in one run on one sandbox.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { distributions } from '../../src/api/distribution.ts';
import { table } from '../../src/cli/terminal/output.ts';
import { deployments, namespaces } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { parseDocuments } from '../../src/kube/yaml.ts';
import { handOverLabels } from '../../src/members/tenancy/namespaces.ts';
import {
  chartsFolderOf,
  chartsURLOf,
  EXAMPLE_CHART,
} from '../../src/sandbox/sources/example-charts.ts';
import { publishChart } from '../../src/sandbox/sources/helm-repository.ts';
import { findPrograms } from '../../src/toolchain/programs.js';
import { referencePath } from '../support/reference-data.ts';
import { median, range } from './figures.ts';
import { allowProfiles, profiled } from './profiles.ts';
import { isSettled, LONG_TIMEOUT_MS, untilAll, untilNoRunIsOpen } from './until.ts';

const WARM_UP_ROUNDS = 2;
const ROUNDS = 7;
const TARGET = 1.5;
const RELEASE = 'bench';
const exec = promisify(execFile);

export async function measureChart(folder, signal) {
  await allowProfiles(folder);
  const podinfo = referencePath('charts/podinfo');
  const path = existsSync(podinfo) ? podinfo : EXAMPLE_CHART;
  const chart = basename(path);
  const repo = chartsURLOf(folder);
  const { helm } = await findPrograms(['helm']);
  const hub = folder.client('hub').until(signal);
  const members = folder.info.members.map((name) => folder.client(name).until(signal));
  const { stdout } = await exec(helm, ['template', '--skip-tests', RELEASE, path]);
  const objects = parseDocuments(stdout, chart);

  /** Each way resolves when it says that it has finished. */
  const ways = {
    helm: (namespace, version) =>
      Promise.all(
        folder.info.members.map((name) => {
          const flags = [`--repo=${repo}`, `--version=${version}`, `--namespace=${namespace}`];
          const env = {
            HOME: folder.path('state/helm', name),
            KUBECONFIG: folder.path(`members/${name}.kubeconfig`),
          };
          return exec(helm, ['install', RELEASE, chart, ...flags], { env, signal });
        }),
      ).then(() => performance.now()),
    async slipway(namespace, version) {
      const metadata = { namespace, name: RELEASE };
      const spec = { source: { helm: { repo, chart, version } }, targets: { all: true } };
      await hub.apply(distributions, { metadata, spec });
      return (await watchFor(hub, distributions, metadata, isSettled, signal)).seen;
    },
  };

  async function timed(way, round) {
    const namespace = `${way}-${round}`;
    const metadata = { name: namespace, labels: handOverLabels(namespace) };
    await Promise.all([hub, ...members].map((each) => each.create(namespaces, { metadata })));
    const watches = await Promise.all(
      members.flatMap((member) =>
        objects.map(async (object) => {
          const key = { namespace, name: object.metadata.name };
          return watchFor(member, await member.discover(object), key, () => true, signal);
        }),
      ),
    );
    const startedAt = performance.now();
    const [finishedAt, ...arrivals] = await Promise.all([
      ways[way](namespace, versionIn(round)),
      ...watches.map(({ seen }) => seen),
    ]);
    // What the members' controllers and Slipway still do must not slow the next measurement.
    const isAvailable = ({ status }) => status?.availableReplicas > 0;
    for (const member of members) {
      await untilAll(member, deployments, isAvailable, signal, { namespace });
    }
    await untilNoRunIsOpen(folder, signal);
    return { arrived: Math.max(...arrivals) - startedAt, finished: finishedAt - startedAt };
  }

  /** Each round has a version of its own, so that neither way finds the chart in a cache. */
  async function runRounds(first, count) {
    const times = { helm: [], slipway: [] };
    for (let round = first; round < first + count; round++) {
      await publishChart(chartsFolderOf(folder), path, { version: versionIn(round) });
      for (const way of Object.keys(ways)) times[way].push(await timed(way, round));
    }
    return times;
  }
  await runRounds(0, WARM_UP_ROUNDS);
  const times = await profiled(folder, 'chart', () => runRounds(WARM_UP_ROUNDS, ROUNDS));
  console.log(
    `The chart ${chart} to ${members.length} members, median of ${ROUNDS}, on ${availableParallelism()} cores (${cpus()[0]?.model})\n`,
  );
  const rows = [
    rowOf('until every object has arrived', times, 'arrived', TARGET),
    rowOf('until helm has exited, or the status is Ready', times, 'finished'),
  ];
  console.log(table([['', 'HELM', 'SLIPWAY', 'RATIO', 'TARGET'], ...rows]));
}

const versionIn = (round) => `100.0.${round}`;

function rowOf(label, times, moment, target) {
  const [direct, slipway] = [times.helm, times.slipway].map((all) =>
    all.map((each) => each[moment]),
  );
  const ratio = median(slipway) / median(direct);
  if (ratio > target) process.exitCode = 1;
  const outcome = target && `${target} ${ratio > target ? 'missed' : 'met'}`;
  return [label, range(direct), range(slipway), ratio.toFixed(2), outcome];
}

/** Resolves once the watch is open. `seen` then gives the time at which the object first passes `check`. */
async function watchFor(client, resource, { namespace, name }, check, signal) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const done = new AbortController();
  const deadline = AbortSignal.any([signal, done.signal, AbortSignal.timeout(LONG_TIMEOUT_MS)]);
  deadline.addEventListener('abort', () =>
    reject(new Error(`gave up on ${resource.kind} ${name}`)),
  );
  const { synced } = listWatch(client, resource, {
    namespace,
    signal: deadline,
    onChange(_before, after) {
      if (after?.status?.phase === 'Stalled') reject(new Error(after.status.message));
      else if (after?.metadata.name === name && check(after)) resolve(performance.now());
    },
  });
  await synced;
  return { seen: promise.finally(() => done.abort()) };
}
