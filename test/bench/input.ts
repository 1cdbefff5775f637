// How the time to read and render grows with the input, and how long the worst input holds the event loop. It needs no sandbox.
import { table } from '../../src/cli/terminal/output.ts';
import { digest } from '../../src/common/digest.ts';
import { catchProblem } from '../../src/common/failures.ts';
import { Rendering } from '../../src/delivery/content/content.ts';
import { demandOf } from '../../src/delivery/placement/room.ts';
import { parseDocuments } from '../../src/kube/yaml.ts';
import {
  byBit,
  configMap,
  configMaps,
  everywhere,
  heavyOverrides,
  keys,
  labelledClusters,
  PARENT,
  podWith,
  times,
} from '../support/heavy-input.ts';
import { median } from './figures.ts';

const ROUNDS = 7;
const FACTOR = 4;
/** Linear growth gives 4, and quadratic growth 16. */
const MAX_GROWTH = 8;

const SMALL = { data: { a: '2' } };
const lines = (count, line) => times(count, line).join('\n');
const variables = (count) => ({ env: times(count, (index) => ({ name: `e${index}` })) });

// Each of these makes its input, and returns the work to time. The work returns the problem that stopped it.
const parsing = (text) => () => catchProblem(() => parseDocuments(text, 'the text'));

function rendering(given, clusterCount = 1) {
  // As it would come from the hub, with no part shared.
  const content = JSON.parse(JSON.stringify(given));
  const clusters = labelledClusters(clusterCount);
  return () => {
    const each = new Rendering(content, PARENT);
    return clusters.map((cluster) => catchProblem(() => each.for(cluster))).at(-1);
  };
}

function measuringRoom(sidecars) {
  const sidecar = { restartPolicy: 'Always', resources: { requests: { cpu: '1m' } } };
  const pod = podWith({ initContainers: times(sidecars, () => sidecar) });
  return () => void demandOf({ ...pod });
}

const digesting = (value) => () => void digest(value);

const GROWING = [
  ['YAML, keys of one map', 20_000, (n) => parsing(lines(n, (i) => `k${i}: v`))],
  ['YAML, aliases', 10_000, (n) => parsing(lines(n, (i) => `- &a${i} v\n- *a${i}`))],
  ['YAML, documents', 10_000, (n) => parsing('---\na: 1\n'.repeat(n))],
  [
    'Objects under 15 overrides',
    125,
    (n) => rendering({ resource: configMaps(n), overrides: times(15, () => everywhere(SMALL)) }),
  ],
  [
    'Entries of two merged lists',
    10_000,
    (n) =>
      rendering({
        resource: podWith(variables(n)),
        overrides: [everywhere({ spec: variables(n) })],
      }),
  ],
  [
    'Clusters with a variant each',
    500,
    (n) => rendering({ resource: configMap('a'), overrides: byBit(() => ({ patch: SMALL })) }, n),
  ],
  ['Sidecars, when measuring room', 5000, measuringRoom],
];

const WORST = [
  ['500 objects, 200 overrides, one of 1,000 keys', () => rendering(heavyOverrides())],
  [
    '500 objects, 1,000 clusters with a variant each',
    () =>
      rendering({ resource: configMaps(500), overrides: byBit(() => ({ patch: SMALL })) }, 1000),
  ],
  [
    'A map of 120,000 keys, patched twice',
    () =>
      rendering({
        resource: configMap('a', { data: keys(120_000) }),
        overrides: times(2, () => everywhere(SMALL)),
      }),
  ],
  ['The digest of that map', () => digesting(keys(120_000))],
  ['YAML, 99,999 keys', () => parsing(lines(99_999, (i) => `k${i}: v`))],
  ['YAML, 1 MiB of the shortest values', () => parsing(`[${'1,'.repeat(500_000)}]`)],
];

function time(work) {
  const problem = work();
  const rounds = times(ROUNDS, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return { ms: median(rounds), isRefused: problem !== undefined };
}

export function measureInput() {
  const growth = GROWING.map(([what, size, make]) => {
    const [small, large] = [size, size * FACTOR].map((each) => time(make(each)));
    const ratio = large.ms / small.ms;
    // A refusal would be quick for the wrong reason.
    const isMet = ratio <= MAX_GROWTH && !large.isRefused;
    if (!isMet) process.exitCode = 1;
    const figures = [small.ms.toFixed(0), large.ms.toFixed(0), ratio.toFixed(1)];
    return [what, size, ...figures, `${MAX_GROWTH} ${isMet ? 'met' : 'missed'}`];
  });
  const headings = ['', 'SIZE', 'MS', `MS AT ${FACTOR} TIMES THE SIZE`, 'RATIO', 'TARGET'];
  console.log(`\nGrowth with the input\n\n${table([headings, ...growth])}`);

  const largestObject = JSON.stringify(keys(120_000));
  const unit = time(() => void JSON.parse(largestObject)).ms;
  const worst = WORST.map(([what, make]) => {
    const { ms, isRefused } = time(make());
    return [what, isRefused ? 'refused' : 'accepted', ms.toFixed(0), (ms / unit).toFixed(1)];
  });
  console.log(
    `\nThe worst inputs, beside JSON.parse of 1.5 MiB (${unit.toFixed(0)} ms)\n\n${table([['', 'OUTCOME', 'MS', 'RATIO'], ...worst])}`,
  );
}
