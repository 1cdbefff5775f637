// member-2 and member-3 are protected throughout.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { approvals } from '../../../src/api/approval.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
  runDiff,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, to } from '../../support/delivery/distributions.ts';
import {
  eventually,
  hub,
  members,
  userWithRole,
  withClusterSpec,
} from '../../support/sandbox/sandbox.ts';

const protect = (requireApproval) =>
  Promise.all(
    ['member-2', 'member-3'].map((name) =>
      hub.patch(clusters, { name }, { spec: { requireApproval } }),
    ),
  );

beforeAll(() => protect(true));
afterAll(async () => {
  await removeDeliveries();
  await protect(null);
});

const WAITING = { reason: 'AwaitingApproval' };
const version = (v) => configMap({ v });
const versionsOf = ({ key }) =>
  Promise.all(
    Object.values(members).map(async (member) => (await member.get(configMaps, key))?.data.v),
  );
const fetchWaiting = async ({ key: { namespace } }) =>
  (await hub.list(approvals, { namespace, labelSelector: 'slipway.dev/state=Waiting' })).map(
    ({ spec }) => spec,
  );

test.concurrent(
  'a team cannot reach a protected cluster without an approval, even by deleting and recreating',
  async () => {
    const spec = { resource: version('1'), targets: to('member-1', 'member-2') };
    const release = await createDistribution(spec);
    const { client } = await userWithRole('slipway-requester', release.key.namespace);
    await release.until(WAITING);
    expect(await versionsOf(release)).toEqual(['1', undefined, undefined]);
    await release.run('approve');
    await release.until({ phase: 'Ready' });

    await client.patch(distributions, release.key, { spec: { resource: version('2') } });
    await release.until(WAITING);
    await members['member-2'].delete(configMaps, release.key);
    await eventually(async () => expect(await versionsOf(release)).toEqual(['2', '1', undefined]));
    expect((await runDiff(release, { ...spec, resource: version('2') })).stdout).toMatch(
      /member-2[^]*\+ +v: "2"/,
    );

    await release.remove();
    expect(await versionsOf(release)).toEqual([undefined, undefined, undefined]);
    await client.create(distributions, { metadata: release.key, spec });
    await release.until(WAITING);
    expect(await versionsOf(release)).toEqual(['1', undefined, undefined]);
    await expect(
      client.patch(clusters, { name: 'member-2' }, { spec: { requireApproval: false } }),
    ).rejects.toMatchObject({ code: 403 });
  },
);

test.concurrent(
  'in a rollout its stage waits, a new target asks again, and an undo does not',
  async () => {
    const release = await createDistribution({
      resource: version('1'),
      targets: to('member-1', 'member-2'),
      rollout: { stages: [{ name: 'canary', clusters: on('member-1') }] },
    });
    for (const revision of [1, 2]) {
      await release.edit({ resource: version(String(revision)) });
      await release.until({ rollout: { revision, stage: '(rest)', step: 'AwaitingApproval' } });
      expect(await fetchWaiting(release)).toMatchObject([
        { topic: 'Stage', clusters: ['member-2'] },
      ]);
      await release.run('approve');
      await release.until({ phase: 'Ready', rollout: { stableRevision: revision } });
    }
    await release.run('rollout undo');
    await release.until({ reason: 'RolledBack' });
    expect(await versionsOf(release)).toEqual(['1', '1', undefined]);

    await release.edit({ resource: version('1'), targets: { all: true, includedClusters: null } });
    await release.until({ ...WAITING, rollout: { phase: 'Complete' } });
    expect(await fetchWaiting(release)).toMatchObject([{ revision: 1, clusters: ['member-3'] }]);
    await release.run('approve');
    await release.until({ phase: 'Ready' });
    expect(await versionsOf(release)).toEqual(['1', '1', '1']);
  },
);

test('scaling and failover go on with the approved content while newer content waits', async () => {
  const regions = (await hub.list(clusters)).map(({ spec }) => spec.region);
  const app = await createApplication({
    regions,
    template: web('web:1'),
    replicas: 1,
    placement: { clusters: on('member-2', 'member-3') },
    failover: {},
  });
  await app.until({ message: expect.stringContaining('Waiting for an approver') });
  expect(await fetchWaiting(app)).toMatchObject([{ clusters: ['member-2', 'member-3'] }]);
  await app.run('approve');
  const { status } = await app.until({ copies: [{ health: 'Healthy' }] });
  const [first] = status.clusters;
  const only = (cluster, value) =>
    Object.keys(members).map((name) => (name === cluster ? value : undefined));

  await app.edit({ template: web('web:2'), replicas: 2 });
  await app.untilReplicas(...only(first, 2));
  await withClusterSpec(first, { taints: [{ key: 'down', effect: 'NoExecute' }] }, async () => {
    const other = first === 'member-2' ? 'member-3' : 'member-2';
    await eventually(async () => expect(await app.images()).toEqual(only(other, 'web:1')));
  });
});
