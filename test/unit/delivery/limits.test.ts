// No test here has a clock. They check refusals and count work, and `npm run bench -- input` measures time.
import * as fc from 'fast-check';
import { applyPatch } from 'rfc6902';
import { describe, expect, test } from 'vitest';
import { catchProblem } from '../../../src/common/failures.ts';
import { Rendering } from '../../../src/delivery/content/content.ts';
import { applyOperations, mergePatch } from '../../../src/delivery/content/patches.ts';
import { specProblemOf } from '../../../src/delivery/intent/spec-problems.ts';
import { specifiedRefsOf } from '../../../src/delivery/intent/wants.ts';
import { needsMeasuring } from '../../../src/delivery/placement/room.ts';
import { appliedDigest } from '../../../src/delivery/intent/settled.ts';
import {
  byBit,
  configMap,
  configMaps,
  countingReads,
  everywhere,
  heavyOverrides,
  keys,
  labelledClusters,
  listOf,
  nested,
  PARENT,
  podWith,
  times,
} from '../../support/heavy-input.ts';
import { roomFor } from '../../support/delivery/room.ts';
import { holdsFor } from '../../support/properties.ts';

/** A patch is read once each time that it is applied, twice to measure it, and once to find its variables. */
function withCountedPatches({ resource, overrides }) {
  const { counted, reads } = countingReads();
  const content = {
    resource,
    overrides: overrides.map((override) => ({ ...override, patch: counted(override.patch) })),
  };
  return { content, patchesApplied: () => reads() - 3 * overrides.length };
}

const CLUSTER = { name: 'edge' };
const SMALL = { data: { a: '2' } };
const problemOn = (rendering, cluster) => catchProblem(() => rendering.for(cluster));
const overLimit = (limit) => ({
  reason: 'InputTooLarge',
  message: expect.stringContaining(`the limit of ${limit};`),
});
const perCluster = (count, override) =>
  times(count, (index) => ({ clusters: { names: [`cluster-${index}`] }, ...override(index) }));

describe('overrides that are over a limit', () => {
  test.for([
    ['add 1,000 keys to 500 objects', heavyOverrides(), '250,000 values'],
    [
      'add a long text to 500 objects',
      { resource: configMaps(500), overrides: [everywhere({ data: { a: 'x'.repeat(20_000) } })] },
      '8,388,608 characters',
    ],
    [
      'patch a large map 200 times',
      {
        resource: configMap('a', { data: keys(10_000) }),
        overrides: times(200, () => everywhere(SMALL)),
      },
      '4,000,000 steps',
    ],
  ])('because they %s are refused before anything is patched', ([, spec, limit]) => {
    const { content, patchesApplied } = withCountedPatches(spec);
    expect(specProblemOf({ metadata: PARENT, spec })).toEqual(overLimit(limit));
    expect(problemOn(new Rendering(content, PARENT), CLUSTER)).toEqual(overLimit(limit));
    expect(patchesApplied()).toBe(0);
  });

  test('on one cluster leave the other clusters alone', () => {
    const overrides = perCluster(2, (index) => ({ patch: { data: keys(index === 0 ? 1000 : 1) } }));
    const rendering = new Rendering({ resource: configMaps(500), overrides }, PARENT);
    const problems = labelledClusters(2).map((cluster) => problemOn(rendering, cluster));
    expect(problems).toEqual([overLimit('250,000 values'), undefined]);
  });

  test('only for all clusters together stop being applied, and the clusters that were served stay served', () => {
    const overrides = byBit(() => ({ patch: SMALL }));
    const { content, patchesApplied } = withCountedPatches({
      resource: configMaps(500),
      overrides,
    });
    const rendering = new Rendering(content, PARENT);
    const problemsOnAll = () => labelledClusters(1000).map((each) => problemOn(rendering, each));
    const problems = problemsOnAll();
    expect(problems[1]).toBeUndefined();
    expect(problems.at(-1)).toEqual(overLimit('4,000,000 steps'));
    // Without the limit, 2.5 million patches would be applied.
    const applied = patchesApplied();
    expect(applied).toBeLessThan(50_000);
    expect(problemsOnAll()).toEqual(problems);
    expect(patchesApplied()).toBe(applied);
  });

  test('because a list repeats one name are stopped as the object grows', () => {
    const resource = podWith({ env: times(5000, () => ({ name: 'same' })) });
    const overrides = [
      everywhere({ spec: { env: [{ name: 'same', list: times(5000, Number) }] } }),
    ];
    const rendering = new Rendering({ resource, overrides }, PARENT);
    expect(problemOn(rendering, CLUSTER)).toEqual(overLimit('250,000 values'));
  });
});

describe('content that is over a limit', () => {
  const nestedLists = times(3000, () => 0).reduce((inner) => listOf([inner]), configMap('a'));
  const application = (template) => ({
    template: { ...podWith({}), metadata: { labels: { app: 'a' } } },
    traits: [{ kind: 'service', template }],
  });

  test.for([
    [
      'many values',
      { resource: configMap('a', { list: times(250_000, () => 0) }) },
      '250,000 values',
    ],
    ['a deep object', { resource: configMap('a', nested(9000)) }, '200 levels'],
    ['a deep workload', { template: podWith(nested(9000)) }, '200 levels'],
    [
      'a deep patch',
      { resource: configMap('a'), overrides: [everywhere(nested(9000))] },
      '200 levels',
    ],
    ['Lists within Lists', { resource: nestedLists }, '200 levels'],
    ['a trait of many values', application(`ports: [${'1,'.repeat(30_000)}]`), '10,000 values'],
  ])('with %s is refused, and can still be read for what it names', ([, spec, limit]) => {
    const object = { metadata: PARENT, spec };
    expect(specProblemOf(object)).toEqual(overLimit(limit));
    expect(specifiedRefsOf(object).length).toBeLessThanOrEqual(1);
  });

  test('a trait with thousands of mistakes gets a short message', () => {
    const spec = application(`ports: [${'1,'.repeat(5000)}]`);
    const { message } = specProblemOf({ metadata: PARENT, spec });
    expect(message).toContain('and 4995 more');
    expect(message.length).toBeLessThan(1000);
  });

  test('a map where a text belongs does not keep the other specs of a namespace from being read', () => {
    const odd = { toString: 1 };
    const resource = listOf([{ kind: odd }, configMap('a', { metadata: { labels: { a: odd } } })]);
    expect(specifiedRefsOf({ metadata: PARENT, spec: { resource } })).toHaveLength(1);
  });
});

describe('large, ordinary use', () => {
  const label = (index) => ({ patch: { metadata: { labels: { cluster: `c${index}` } } } });
  const schema = (depth) =>
    depth === 0
      ? { type: 'string', description: 'd'.repeat(150) }
      : { properties: Object.fromEntries(times(4, (n) => [`p${n}`, schema(depth - 1)])) };

  test('a chart with large CRDs gets a label on every object, which differs on each of 200 clusters', () => {
    // The shape of cert-manager: 50 objects, of which three have 3,000 values each.
    const items = times(50, (n) => configMap(`c${n}`, { spec: schema(n < 3 ? 5 : 2) }));
    const content = { resource: listOf(items), overrides: perCluster(200, label) };
    const rendering = new Rendering(content, PARENT);
    const last = labelledClusters(200)
      .map((cluster) => rendering.for(cluster))
      .at(-1);
    expect(last[49][0].metadata.labels).toEqual({ cluster: 'c199' });
    // What an override leaves alone is not copied.
    expect(last[0][0].spec).toBe(items[0].spec);
  });

  test('what all clusters have in common is patched once', () => {
    const overrides = [
      ...times(3, () => everywhere(SMALL)),
      ...perCluster(197, (index) => ({ ...label(index), target: { name: 'c0' } })),
    ];
    const { content, patchesApplied } = withCountedPatches({
      resource: configMaps(500),
      overrides,
    });
    const rendering = new Rendering(content, PARENT);
    const variants = labelledClusters(1000).map((cluster) => rendering.for(cluster));
    expect(new Set(variants).size).toBe(198);
    expect(patchesApplied()).toBe(500 * 3 + 197 * 4);
  });
});

test('objects that many clusters share are digested once for each generation', () => {
  const { counted, reads } = countingReads();
  const assignment = { objects: [[counted(configMap('a'))]] };
  const ownerAt = (generation) => ({ metadata: { generation }, spec: {} });
  const owner = ownerAt(1);
  const first = appliedDigest(owner, assignment);
  const once = reads();
  expect(appliedDigest(owner, assignment)).toBe(first);
  expect(reads()).toBe(once);
  expect(appliedDigest(ownerAt(2), assignment)).not.toBe(first);
});

describe('patches', () => {
  test.each([
    ['replace', '/list/length', 1e9],
    ['replace', '/list/length', -1],
    ['add', '/list/length', 1],
    ['replace', '/list/port', 1],
    ['replace', '/list/-', 1],
  ])('%s at %s is no place in a list', (op, path, value) => {
    const operation = { op, path, value };
    expect(applyOperations({ list: [1] }, [operation])).toEqual({
      patched: { list: [1] },
      failed: operation,
    });
  });

  test('two lists are merged with a fixed number of reads of each entry', () => {
    const { counted, reads } = countingReads();
    const list = (from) => times(1000, (index) => counted({ name: `e${from + index}` }));
    expect(mergePatch(list(0), list(500), () => undefined)).toHaveLength(1500);
    expect(reads()).toBeLessThan(2000 * 10);
  });

  test('neither kind reaches a prototype', () => {
    const patch = JSON.parse('{"__proto__": {"polluted": true}}');
    expect(Object.keys(mergePatch({}, patch, () => undefined))).toEqual(['__proto__']);
    for (const path of [
      '/__proto__/polluted',
      '/constructor/prototype/polluted',
      '/toString/polluted',
    ]) {
      const operation = { op: 'add', path, value: true };
      expect(applyOperations({}, [operation]).failed).toBe(operation);
    }
    expect({}.polluted ?? {}.toString.polluted).toBeUndefined();
  });

  test('a JSON patch gives what the library gives on a full copy, and leaves its input as it was', async () => {
    const document = { a: { b: [{ c: 1 }, { c: 2 }], 'x/y': { c: 1 } } };
    const before = structuredClone(document);
    const operation = fc.record({
      op: fc.constantFrom('add', 'remove', 'replace'),
      path: fc.constantFrom(
        '/a/b/0',
        '/a/b/0/c',
        '/a/b/1/d',
        '/a/b/2',
        '/a/x~1y/c',
        '/a/e',
        '/a/e/c',
      ),
      value: fc.constant({ c: 3 }),
    });
    await holdsFor(fc.array(operation, { maxLength: 4 }), (operations) => {
      const copy = structuredClone(document);
      const fails = applyPatch(copy, operations).some(Boolean);
      const { patched, failed } = applyOperations(document, operations);
      expect(failed ? 'fails' : patched).toEqual(fails ? 'fails' : copy);
      expect(document).toEqual(before);
    });
  });
});

describe('measuring room', () => {
  const node = (index) => ({
    metadata: { name: `n${index}`, labels: { zone: 'a' } },
    spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] },
    status: { allocatable: { cpu: '4', pods: '110' } },
  });
  const requiring = (matchExpressions) => ({
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    },
  });

  test("reads the pod's tolerations as often for 100 nodes as for one", () => {
    const readsFor = (count) => {
      const { counted, reads } = countingReads();
      const tolerations = ['a', 'b', 'gpu'].map((key) => counted({ key, operator: 'Exists' }));
      expect(roomFor(podWith({ tolerations }), times(count, node), [])).toBe(110 * count);
      return reads();
    };
    expect(readsFor(100)).toBe(readsFor(1));
  });

  test('reads each of many sidecars once, and counts them towards a later init container', () => {
    const { counted, reads } = countingReads();
    const sidecars = times(1000, () => ({
      restartPolicy: 'Always',
      resources: { requests: counted({ cpu: '1m' }) },
    }));
    const initContainers = [...sidecars, { resources: { requests: { cpu: '1' } } }];
    const pod = podWith({ initContainers, tolerations: [{ operator: 'Exists' }] });
    expect(roomFor(pod, [node(0)], [])).toBe(2);
    expect(reads()).toBe(1000);
  });

  test('refuses a node affinity of more than 500 expressions', () => {
    const pod = (count) =>
      podWith({ affinity: requiring(times(count, () => ({ key: 'zone', operator: 'Exists' }))) });
    expect(needsMeasuring(pod(500))).toBe(true);
    expect(catchProblem(() => needsMeasuring(pod(501)))).toEqual(overLimit('500 expressions'));
  });
});
