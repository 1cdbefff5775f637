import { expect, test } from 'vitest';
import { refusalOf } from '../../../src/clusters/provisioned/admission.ts';
import { accountOn, NAMESPACE } from '../providers/claims.ts';

const [EARLY, LATE] = ['2026-01-01T00:00:00Z', '2026-02-01T00:00:00Z'];
const STARTED = { image: 'ami-1' };
const BUILT = { annotations: { 'slipway.dev/built-at': EARLY } };

const clusterOf = (name, { id = name, status, ...metadata } = {}) => ({
  metadata: { namespace: NAMESPACE, name, creationTimestamp: LATE, ...metadata },
  spec: { id, provider: 'AWS', accountName: 'aws', masterNum: 1, workerNum: 1 },
  status,
});
const reasonsOf = (fleet, { account = accountOn('AWS'), hasKeys = false } = {}) =>
  fleet.map((cluster) => refusalOf({ cluster, fleet, account, hasKeys })?.reason);

test.for([
  ['the older', { creationTimestamp: EARLY }, {}],
  [
    'the one that has started, though a restore made it later',
    { status: STARTED },
    { creationTimestamp: EARLY },
  ],
  [
    'the older, if the copy has its status',
    { status: STARTED, creationTimestamp: EARLY },
    { status: STARTED },
  ],
  ['the original, whatever the copy is annotated with', { status: STARTED }, BUILT],
  ['the original, while it is being deleted', { status: STARTED, deletionTimestamp: LATE }, {}],
  ['only one, if they were made together', { namespace: 'a' }, {}],
])('of two objects with one id, %s keeps it', ([, original, copy]) => {
  const fleet = [
    clusterOf('z', { id: 'same', ...original }),
    clusterOf('a', { id: 'same', ...copy }),
  ];
  expect(reasonsOf(fleet, { hasKeys: true })).toEqual([undefined, 'DuplicateID']);
});

test('the second of two copies is told of the original, and not of the first copy', () => {
  const [first, second] = ['a', 'b'].map((name) => clusterOf(name, { id: 'same' }));
  const fleet = [first, second, clusterOf('original', { id: 'same', status: STARTED })];
  expect(refusalOf({ cluster: second, fleet, hasKeys: true }).message).toMatch(
    /belongs to ProvisionedCluster \S+\/original;/,
  );
});

test.for([
  ['is closed to its namespace', accountOn('AWS', { allowedNamespaces: ['other'] })],
  ['is for another platform', accountOn('Harvester')],
])('an account that %s refuses a new cluster, and keeps a running one', ([, account]) => {
  const fleet = [
    clusterOf('new'),
    clusterOf('marked', BUILT),
    clusterOf('old', { status: STARTED }),
  ];
  expect(reasonsOf(fleet, { account })).toEqual(['AccountNotFound', 'AccountNotFound', undefined]);
  expect(reasonsOf([clusterOf('restored', BUILT)], { account, hasKeys: true })).toEqual([
    undefined,
  ]);
});

test("of clusters made without a claim, those beyond the account's limits are refused", () => {
  const account = accountOn('AWS', { limits: [{ namespaces: ['*'], machines: 4 }] });
  const fleet = [clusterOf('a'), clusterOf('b'), clusterOf('c', { status: STARTED })];
  expect(reasonsOf(fleet, { account })).toEqual([undefined, 'LimitExceeded', undefined]);
});
