import { describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { readAccountVersion } from '../../../src/clusters/accounts/account-inputs.ts';
import { blueprintOf } from '../../../src/clusters/blueprint/blueprint.ts';
import { planClaim, readPlanInputs } from '../../../src/clusters/claims/claim-plan.ts';
import {
  accountOn,
  claimOn,
  CLAIMS,
  clusterOf,
  clusterTemplate,
  hubObjects,
  hubWith,
  machineTemplate,
  NAMESPACE,
  readerOf,
  SHARED,
  stored,
} from './claims.ts';

const CLAIM_ON = {
  AWS: CLAIMS['AWS with defaults'],
  vSphere: CLAIMS['vSphere with defaults'],
  Harvester: CLAIMS['Harvester with defaults'],
};

const edited = (object) => ({ ...object, metadata: { ...object.metadata, generation: 2 } });
const editedSecret = (name) =>
  stored('Secret', { namespace: 'slipway-system', name, resourceVersion: '2' });
const hubOnAws = stored(
  'Infrastructure',
  { name: 'cluster' },
  {
    status: { platformStatus: { type: 'AWS', aws: { resourceTags: [{ key: 'a', value: 'b' }] } } },
  },
);
const onVsphereAt = (vcenterKcpIp, name = 'first') =>
  clusterOf(name, { provider: 'vSphere', providerVsphereSpec: { vcenterKcpIp } }, 'other');

describe("the inputs of a claim's checks", () => {
  const read = (claim, ...changed) => readPlanInputs(claim, hubWith(...changed), platforms);

  test.for([
    ['AWS', 'its account', edited(accountOn('AWS'))],
    ['AWS', "its account's Secret", editedSecret('login')],
    ['AWS', 'another account that it may use', accountOn('AWS', {}, 'second')],
    ['AWS', "the hub's AWS settings", hubOnAws],
    ['AWS', 'a cluster with its name', clusterOf('dev', {})],
    ['AWS', 'a Cluster with its name', stored('Cluster', { name: `dev.${NAMESPACE}` })],
    ['vSphere', 'a cluster with its address', onVsphereAt('192.0.2.10')],
    ['Harvester', 'its cluster template', edited(clusterTemplate(SHARED))],
    ['Harvester', 'its machine template', edited(machineTemplate(SHARED))],
    ['Harvester', "its template's identity", editedSecret('identity')],
  ])('on %s change with %s', async ([provider, , changed]) => {
    expect(await read(CLAIM_ON[provider], changed)).not.toBe(await read(CLAIM_ON[provider]));
  });

  test.for([
    ['AWS', "another platform's account", edited(accountOn('vSphere'))],
    [
      'AWS',
      'an account that it may not use',
      accountOn('AWS', { allowedNamespaces: [] }, 'closed'),
    ],
    ['AWS', 'a neighbour, if there is no limit', clusterOf('first', { accountName: 'aws' })],
    ['vSphere', "the hub's AWS settings", hubOnAws],
    ['vSphere', 'a cluster with another address', onVsphereAt('192.0.2.11')],
    [
      'Harvester',
      'a template that it does not use',
      edited(machineTemplate({ namespace: NAMESPACE, name: 'large' })),
    ],
  ])('on %s do not change with %s', async ([provider, , changed]) => {
    expect(await read(CLAIM_ON[provider], changed)).toBe(await read(CLAIM_ON[provider]));
  });

  test('ignore other accounts once the claim names one that it may use', async () => {
    const claim = claimOn('AWS', { accountName: 'aws' });
    expect(await read(claim, accountOn('AWS', {}, 'second'))).toBe(await read(claim));
  });

  test('change when a neighbour grows past the limit, but not with its progress or a growth that fits', async () => {
    const account = accountOn('AWS', { limits: [{ namespaces: ['*'], machines: 10 }] });
    const readWith = (workerNum, status) =>
      read(CLAIM_ON.AWS, account, {
        ...clusterOf('first', { accountName: 'aws', masterNum: 1, workerNum }),
        status,
      });
    expect(await readWith(9)).not.toBe(await readWith(1));
    expect(await readWith(2)).toBe(await readWith(1));
    expect(await readWith(1, { phase: 'Progressing', machines: [{}, {}] })).toBe(await readWith(1));
  });

  test('do not depend on the order of lists', async () => {
    const limits = [{ namespaces: ['*'], clusters: 5 }];
    const objects = [
      ...hubObjects(),
      accountOn('vSphere', { limits }, 'second'),
      ...['a', 'b'].map((name) => onVsphereAt('192.0.2.10', name)),
      ...['c', 'd'].map((name) => clusterOf(name, { accountName: 'second' })),
    ];
    const readFrom = (list) => readPlanInputs(CLAIM_ON.vSphere, readerOf(list), platforms);
    expect(await readFrom(objects.toReversed())).toBe(await readFrom(objects));
  });

  test.for([
    ['no account', claimOn('AWS', { accountName: 'lost' }), [], accountOn('AWS', {}, 'lost')],
    ['no address', claimOn('vSphere'), [], edited(accountOn('vSphere'))],
    [
      'a missing template',
      claimOn('Harvester', { providerHarvesterSpec: { masterTemplate: 'own' } }),
      [],
      machineTemplate({ namespace: NAMESPACE, name: 'own' }),
    ],
    [
      'an empty template',
      claimOn('Harvester'),
      [stored('HarvesterClusterTemplate', SHARED)],
      edited(clusterTemplate(SHARED)),
    ],
  ])(
    'can be read for an invalid claim with %s, and still change',
    async ([, claim, objects, changed]) => {
      await expect(planClaim(claim, hubWith(...objects), platforms)).rejects.toMatchObject({
        name: 'Stalled',
      });
      expect(await read(claim, ...objects, changed)).not.toBe(await read(claim, ...objects));
    },
  );
});

test.for([
  ['AWS', "its account's Secret", true, editedSecret('login')],
  ['AWS', "the hub's AWS settings", true, hubOnAws],
  ['vSphere', "the hub's AWS settings", false, hubOnAws],
  ['Harvester', 'its identity', true, editedSecret('identity')],
  ['Harvester', 'the template that it was made from', false, edited(machineTemplate(SHARED))],
])('a cluster on %s is woken by %s: %s', async ([provider, , wakes, changed]) => {
  const { account, spec } = await planClaim(CLAIM_ON[provider], hubWith(), platforms);
  const blueprint = blueprintOf({ spec }, account, platforms);
  const before = await readAccountVersion(blueprint, hubWith());
  const after = await readAccountVersion(blueprint, hubWith(changed));
  expect(after !== before).toBe(wakes);
});
