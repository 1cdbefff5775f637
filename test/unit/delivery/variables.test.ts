import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { catchProblem } from '../../../src/common/failures.ts';
import { Rendering } from '../../../src/delivery/content/content.ts';
import {
  escapeVariables,
  fillVariables,
  variablesOf,
} from '../../../src/delivery/content/variables.ts';
import { specProblemOf } from '../../../src/delivery/intent/spec-problems.ts';
import { valuesOn } from '../../../src/delivery/sources/pins/cluster-values.ts';
import { ADMIN, listOf, memoryFleet, objectsOn } from '../../support/delivery/memory-fleet.ts';
import { configMap, labelledClusters, PARENT, times } from '../../support/heavy-input.ts';
import { holdsFor } from '../../support/properties.ts';

const EDGE = { name: 'edge', region: 'east', labels: { 'example.com/tier': 'true', empty: '' } };
const fill = (value, cluster = EDGE) => fillVariables(value, variablesOf(cluster));

test.for([
  ['${slipway.clusterName}-${slipway.region}', 'edge-east'],
  ['${slipway.labels.example.com/tier}', 'true'],
  ['<${slipway.labels.empty}>', '<>'],
  ['$${slipway.region}', '${slipway.region}'],
  ['$$${slipway.nothing}', '$${slipway.nothing}'],
  ['${HOME} $$ ${slipway} ${slipway.region', '${HOME} $$ ${slipway} ${slipway.region'],
])('%s becomes %s', ([text, expected]) =>
  expect(fill({ list: [text] })).toEqual({ list: [expected] }),
);

test.for(['clustername', 'labels.absent', 'labels.constructor', 'region'])(
  'the variable %s has no value, and is named',
  (name) =>
    expect(catchProblem(() => fill(`\${slipway.${name}}`, { name: 'edge' }))).toEqual({
      reason: 'UnknownVariable',
      message: expect.stringContaining(`\${slipway.${name}}`),
    }),
);

test('a value is not filled in again, and adds no structure', () => {
  const region = '"\n$& admin: ${slipway.clusterName}';
  expect(fill({ a: '${slipway.region}' }, { name: 'edge', region })).toEqual({ a: region });
});

test('any text that was escaped comes back as it was', () => {
  const pieces = fc.constantFrom('$', '{', '}', '${slipway.', 'region', '${slipway.region}', ' ');
  return holdsFor(fc.array(pieces), (chosen) => {
    const text = chosen.join('');
    expect(fill(escapeVariables(text))).toBe(text);
  });
});

describe('in Helm values', () => {
  const pin = { chart: { values: [{ a: '${slipway.region}' }] }, overrides: [] };

  test('clusters with the same values have the same key', () => {
    const keys = [EDGE, { ...EDGE, name: 'other' }, { ...EDGE, region: 'west' }].map(
      (cluster) => valuesOn(pin, cluster).key,
    );
    expect([keys[0] === keys[1], keys[0] === keys[2]]).toEqual([true, false]);
  });

  test.for(['a\nadmin: true', 'a: b', 'a, b', '{{ .Files }}', 'a #'])(
    'the region %j is refused, since a chart may not quote it',
    (region) =>
      expect(catchProblem(() => valuesOn(pin, { name: 'edge', region })).reason).toBe(
        'UnsafeVariable',
      ),
  );
});

describe('in inline resources', () => {
  const inRegion = configMap('a', { data: { region: '${slipway.region}' } });

  test('clusters share what is the same for them', () => {
    const rendering = new Rendering({ resource: listOf(inRegion, configMap('b')) }, PARENT);
    const [east, alsoEast, west] = ['east', 'east', 'west'].map((region, index) =>
      rendering.for({ name: `c${index}`, region }),
    );
    expect(alsoEast).toBe(east);
    expect(west[0][0].data).toEqual({ region: 'west' });
    expect(west[1][0]).toBe(east[1][0]);
  });

  test('a spec is valid although a variable has a value only on some clusters', () => {
    const overrides = [{ clusters: {}, patch: { data: { a: '${slipway.labels.a}' } } }];
    expect(
      specProblemOf({ metadata: PARENT, spec: { resource: inRegion, overrides } }),
    ).toBeUndefined();
  });

  test.for([
    ['not valid', 'a/b', 'is not a valid name'],
    ["another object's", 'b', 'repeats ConfigMap'],
  ])('a name that turns out to be %s is refused', ([, region, cause]) => {
    const resource = listOf(configMap('${slipway.region}'), configMap('b'));
    const rendering = new Rendering({ resource }, PARENT);
    expect(catchProblem(() => rendering.for({ name: 'c', region })).message).toContain(cause);
  });

  test('the work for all clusters has the same limit as that of overrides', () => {
    const data = { text: '${slipway.clusterName}'.repeat(20_000) };
    const rendering = new Rendering({ resource: configMap('a', { data }) }, PARENT);
    const problems = labelledClusters(100).map((each) => catchProblem(() => rendering.for(each)));
    expect([problems[0], problems.at(-1)?.reason]).toEqual([undefined, 'InputTooLarge']);
  });

  test('each cluster loses its own former objects, at a cost that does not grow with the fleet', async () => {
    const fleet = await memoryFleet(times(20, (index) => `c${index}`));
    const named = (prefix) => ({
      resource: configMap(`${prefix}-\${slipway.clusterName}`),
      targets: { all: true },
    });
    await fleet.deliver(`${ADMIN}/web`, named('old'));
    let requests = 0;
    fleet.members.c7.onRequest = async () => requests++;
    const status = await fleet.deliver(`${ADMIN}/web`, named('new'));

    const maps = objectsOn(fleet.members.c7).filter(({ kind }) => kind === 'ConfigMap');
    expect(maps.map(({ metadata }) => metadata.name)).toEqual(['new-c7']);
    expect(status.inventory.objects.map(({ name }) => name.slice(0, 3))).toEqual(
      times(20, () => 'new'),
    );
    expect(requests).toBeLessThan(12);
  });

  test('a cluster that is away keeps its former objects in the inventory until it has lost them', async () => {
    const fleet = await memoryFleet();
    const named = (name) => ({ resource: configMap(name), targets: { all: true } });
    await fleet.deliver(`${ADMIN}/web`, named('old-${slipway.clusterName}'));
    await fleet.setCluster('b', { state: 'Offline' });
    const away = await fleet.deliver(`${ADMIN}/web`, named('new-${slipway.clusterName}'));
    expect(away.inventory.objects.map(({ name }) => name)).toContain('old-b');

    await fleet.setCluster('b');
    const back = await fleet.pass(`${ADMIN}/web`, []);
    expect(back.inventory.objects.map(({ name }) => name)).toEqual(['new-a', 'new-b']);
    expect(fleet.members.b.all('configmaps').map(({ metadata }) => metadata.name)).toEqual([
      'new-b',
    ]);
  });
});
