import { expect, test } from 'vitest';
import {
  checkAccountHasNoNeighbours,
  checkNoNeighbours,
} from '../../../activities/providers/harvester/neighbours.ts';
import { accountOn, clusterOf, hubWith, NAMESPACE } from './claims.ts';

const [EARLY, LATE] = ['2026-01-01T00:00:00Z', '2026-02-01T00:00:00Z'];
const PLAIN = { targetNamespace: 'guests' };
const WITH_PROVIDER = { ...PLAIN, updateCloudProviderConfig: { manifestsConfigMapName: 'addons' } };
const ACCOUNT = accountOn('Harvester');
const TRUSTING = accountOn('Harvester', { harvester: { insecureSharedTargetNamespaces: true } });

function clusterIn(namespace, cluster, { platformID = 'one', createdAt = EARLY } = {}) {
  const made = clusterOf('dev', { accountName: 'harvester', harvester: { cluster } }, namespace);
  made.metadata.creationTimestamp = createdAt;
  return { ...made, status: { platformID } };
}
const check = (template, other, { account = ACCOUNT, createdAt } = {}) =>
  checkNoNeighbours(
    { namespace: NAMESPACE, template, platformID: 'one', createdAt },
    account,
    hubWith(other),
  );

test.for([
  ['the newcomer', WITH_PROVIDER, PLAIN],
  ['the other team', PLAIN, WITH_PROVIDER],
])('a target namespace is not shared if %s has a cloud provider', async ([, ours, theirs]) => {
  await expect(check(ours, clusterIn('other', theirs))).rejects.toMatchObject({
    reason: 'TargetNamespaceShared',
  });
});

test.for([
  ['neither has a cloud provider', PLAIN, clusterIn('other', PLAIN)],
  ['it is the same team', WITH_PROVIDER, clusterIn(NAMESPACE, WITH_PROVIDER)],
  ['it has another namespace', WITH_PROVIDER, clusterIn('other', { targetNamespace: 'more' })],
  ['it is on another Harvester', WITH_PROVIDER, clusterIn('other', PLAIN, { platformID: 'two' })],
  [
    'it came later',
    WITH_PROVIDER,
    clusterIn('other', PLAIN, { createdAt: LATE }),
    { createdAt: EARLY },
  ],
  ['the account accepts it', WITH_PROVIDER, clusterIn('other', PLAIN), { account: TRUSTING }],
])('another cluster is no obstacle if %s', async ([, template, other, options]) => {
  await expect(check(template, other, options)).resolves.toBeUndefined();
});

test('the check of an account names the clusters that already share a target namespace', async () => {
  const hub = hubWith(clusterIn('a', PLAIN), clusterIn('b', WITH_PROVIDER));
  await expect(checkAccountHasNoNeighbours(ACCOUNT, hub)).rejects.toThrow('a/dev, b/dev');
  await expect(checkAccountHasNoNeighbours(TRUSTING, hub)).resolves.toBeUndefined();
});
