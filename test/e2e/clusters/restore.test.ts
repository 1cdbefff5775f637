// Objects come back from a backup while Slipway runs. Each group's tests run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applications } from '../../../src/api/application.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { buildCluster, decideUpdate, untilUpdate } from '../../support/clusters/built-clusters.ts';
import { decide, untilError } from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { web } from '../../support/delivery/deliveries.ts';
import { awsError, fetchInstances } from '../../support/providers/aws.ts';
import { backUp, backUpCopyOf, copyKeyOf, replaceStatus } from '../../support/sandbox/backups.ts';
import {
  eventually,
  hub,
  keyOf,
  slipwayOk,
  untilGone,
  untilStatus,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const inOrder = { concurrent: false };
const stalled = (reason, message = '') =>
  withCondition('Stalled', { reason, message: expect.stringMatching(message) });

describe.concurrent('a cluster that has changed since its backup', () => {
  let team, dev, claim, keyNames;
  const instances = async () =>
    (await fetchInstances(dev.spec.id)).map(({ InstanceId }) => InstanceId);
  const setPaused = (value) =>
    hub.patch(provisionedClusters, dev.key, {
      metadata: { annotations: { 'slipway.dev/paused': value } },
    });
  const backUpKeys = () =>
    Promise.all(keyNames.map((name) => backUp(secrets, { namespace: 'slipway-system', name })));
  const storedKeys = () =>
    hub.list(secrets, {
      namespace: 'slipway-system',
      labelSelector: `slipway.dev/cluster-id=${dev.spec.id},!slipway.dev/snapshot`,
    });

  beforeAll(async () => {
    team = await newTeam();
    dev = await buildCluster(team, { version: OLD });
    claim = await hub.get(clusterClaims, { ...dev.key, name: 'request' });
    keyNames = (await storedKeys()).map(({ metadata }) => metadata.name);
  });
  afterAll(() => team.cleanUp());

  test('is restored in the worst order, and keeps every machine', inOrder, async () => {
    const memberKey = { name: `dev.${team.namespace}` };
    await hub.patch(clusters, memberKey, { metadata: { labels: { tier: 'gold' } } });
    const cluster = await backUp(provisionedClusters, dev.key);
    await setPaused('true');
    const grow = await decideUpdate(
      await dev.request({ updatedWorkerNum: 2, updatedVersion: NEW }),
      'Approved',
    );
    await untilUpdate(grow, withReadyReason('Queued'));
    const [request, requestCopy, update, updateCopy, member, keys] = await Promise.all([
      backUp(clusterClaims, keyOf(claim)),
      backUpCopyOf(clusterClaims, claim),
      backUp(clusterUpdateClaims, keyOf(grow)),
      backUpCopyOf(clusterUpdateClaims, grow),
      backUp(clusters, memberKey),
      backUpKeys(),
    ]);
    await setPaused(null);
    await untilUpdate(grow, withReadyReason('Completed'));
    const before = await instances();
    for (const each of [request, requestCopy, update, updateCopy, cluster, member, ...keys]) {
      await each.lose();
    }

    await request.restore();
    await untilStatus(
      clusterClaims,
      claim,
      withReadyReason('AwaitingRestore', 'Secret slipway-system/status-.*slipway retry'),
    );
    // It fails if Slipway has taken the name.
    await requestCopy.restore();
    await untilStatus(clusterClaims, claim, {
      phase: 'Approved',
      ...withReadyReason('AwaitingRestore', 'ProvisionedCluster dev'),
    });
    await updateCopy.restore();
    await update.restore({ finalizers: undefined });
    await untilUpdate(grow, withReadyReason('AwaitingRestore', 'ProvisionedCluster dev'));

    await cluster.restore();
    await dev.until(stalled('KeysLost'));
    await untilUpdate(grow, { phase: 'Error', ...stalled('ApprovedElsewhere') });
    // This retry is not for the difference, which nobody has been told of yet.
    await dev.retry();
    for (const key of keys) await key.restore();
    await dev.until(
      stalled('BackupOutdated', `2 workers, but spec.workerNum is 1; and it has version ${NEW}`),
    );

    await dev.edit({ workerNum: 2 });
    await dev.until(
      stalled('BackupOutdated', `dev has version ${NEW}, but spec.version is ${OLD}`),
    );
    await dev.edit({ version: NEW });
    await dev.until(stalled('ClusterNotRestored'));
    await member.restore();
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 2 });
    await untilStatus(clusterClaims, claim, {
      phase: 'Approved',
      clusterId: dev.spec.id,
      ...withCondition('Ready'),
    });
    expect(await instances()).toEqual(before);
    expect((await hub.get(clusters, memberKey)).metadata.labels.tier).toBe('gold');
  });

  test('with its old status, shrinks only after a retry by a person', inOrder, async () => {
    const { spec, status } = await dev.read();
    await dev.edit({ workerNum: 3 });
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 3 });
    const before = await instances();
    await setPaused('true');
    await dev.until(withReadyReason('Paused'));
    await replaceStatus(provisionedClusters, dev, status);
    await dev.edit(spec);
    await setPaused(null);
    await dev.until(stalled('BackupOutdated', '3 workers, but spec.workerNum is 2'));

    const names = [`dev.${team.namespace}`];
    const upgrade = await hub.create(fleetUpgrades, {
      metadata: { name: team.namespace },
      spec: { version: NEW, clusters: { names } },
    });
    await untilStatus(fleetUpgrades, upgrade, { clusters: [{ state: 'Queued' }] });
    await hub.delete(fleetUpgrades, upgrade.metadata);
    expect(await instances()).toEqual(before);

    await slipwayOk('retry', 'provisionedcluster/dev', '-n', team.namespace);
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 2 });
  });

  test(
    'is neither built again nor given new keys if the backup is from its build',
    inOrder,
    async () => {
      const before = await instances();
      const [request, cluster, keys] = await Promise.all([
        backUp(clusterClaims, keyOf(claim)),
        backUp(provisionedClusters, dev.key),
        backUpKeys(),
      ]);
      for (const each of [request, cluster, ...keys]) await each.lose();
      const { metadata, spec } = cluster.saved;
      await hub.create(provisionedClusters, {
        metadata: { ...dev.key, finalizers: metadata.finalizers },
        spec: { ...spec, workerNum: 1 },
      });
      await dev.until(stalled('KeysLost'));
      expect(await storedKeys()).toEqual([]);
      for (const key of keys) await key.restore();
      await dev.until(stalled('BackupOutdated', '2 workers, but spec.workerNum is 1'));
      expect(await instances()).toEqual(before);
    },
  );

  test('is not deleted for an expiry that passed unseen, until a retry', inOrder, async () => {
    await dev.edit({ workerNum: 2 });
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 2 });
    await setPaused('true');
    await dev.until(withReadyReason('Paused'));
    const daysAgo = (days) => timestamp(new Date(Date.now() - days * 86_400_000));
    await hub.patch(provisionedClusters, dev.key, {
      metadata: { annotations: { 'slipway.dev/built-at': daysAgo(3) } },
      spec: { lifetimeSeconds: 86_400 },
    });
    await dev.until({ ...withReadyReason('Paused'), expiresAt: expect.any(String) });
    await hub.patch(provisionedClusters, dev.key, { status: { checkedAt: daysAgo(3) } }, 'status');
    await setPaused(null);
    await dev.until(stalled('BackupOutdated', 'outlived spec.lifetimeSeconds'));
    await dev.retry();
    await untilGone(hub, provisionedClusters, dev.key);
    expect(await instances()).toEqual([]);
  });
});

describe.concurrent('an object from elsewhere', () => {
  // No image has this version, so an approval that counts ends in an Error that builds nothing.
  const UNBUILDABLE = { version: 'v1.30.1' };
  let team;
  beforeAll(async () => void (team = await newTeam()));
  afterAll(() => team.cleanUp());

  async function arriveApproved(name, marks, spec = UNBUILDABLE) {
    const claim = await hub.create(clusterClaims, {
      metadata: { namespace: team.namespace, name, ...marks },
      spec: team.claimSpec(spec),
    });
    return replaceStatus(clusterClaims, claim, { phase: 'Approved' });
  }

  test.each([
    ['velero', { labels: { 'velero.io/restore-name': 'monday' } }],
    ['hypercloud', { annotations: { creator: 'someone@example.com' } }],
  ])(
    'an approved claim with the marks of %s must be approved here',
    inOrder,
    async (name, marks) => {
      const claim = await arriveApproved(name, marks);
      await untilStatus(clusterClaims, claim, {
        phase: 'Awaiting',
        message: expect.stringContaining('comes from another hub'),
      });
      await untilError(await decide(claim, 'Approved'), 'ImageNotFound', /v1.30.1/);
    },
  );

  test(
    'a new claim that is approved before Slipway has seen it needs no second approval',
    inOrder,
    async () => {
      await untilError(await arriveApproved('new', {}), 'ImageNotFound', /v1.30.1/);
    },
  );

  test(
    'a restored claim that had no cluster yet is not approved automatically',
    inOrder,
    async () => {
      team.gate.on('DescribeImages', () => awsError('AuthFailure', 401));
      const failed = await untilError(
        await arriveApproved('early', {}, {}),
        'CredentialsRefused',
        /AuthFailure/,
      );
      const claim = await backUp(clusterClaims, keyOf(failed));
      const copy = await backUpCopyOf(clusterClaims, claim.saved);
      for (const each of [claim, copy]) await each.lose();
      await team.editAccount({ limits: [{ namespaces: ['*'], machines: 9, autoApprove: true }] });
      await copy.restore();
      await untilStatus(clusterClaims, await claim.restore(), {
        phase: 'Awaiting',
        message: expect.stringMatching(/^Waiting for approval\. This claim comes from another hub/),
      });
    },
  );

  test(
    'a claim from HyperCloud that has lost its status is not approved automatically',
    inOrder,
    async () => {
      const annotations = { creator: 'someone@example.com' };
      const claim = await hub.create(clusterClaims, {
        metadata: { namespace: team.namespace, name: 'bare', annotations },
        spec: team.claimSpec(),
      });
      await untilStatus(clusterClaims, claim, withReadyReason('AwaitingApproval', 'from a backup'));
    },
  );

  test(
    'a claim whose copy never comes is not approved automatically after a retry',
    inOrder,
    async () => {
      const claim = await hub.create(clusterClaims, {
        metadata: {
          namespace: team.namespace,
          name: 'lost',
          finalizers: ['slipway.dev/discard-unfinished'],
        },
        spec: team.claimSpec(),
      });
      await untilStatus(clusterClaims, claim, withReadyReason('AwaitingRestore'));
      await slipwayOk('retry', 'clusterclaim/lost', '-n', team.namespace);
      await untilStatus(clusterClaims, claim, withReadyReason('AwaitingApproval', 'from a backup'));
    },
  );

  test('an Application whose copy never comes goes on after a retry', inOrder, async () => {
    const application = await hub.create(applications, {
      metadata: {
        namespace: team.namespace,
        name: 'api',
        finalizers: ['application.finalizers.hextech.io'],
        annotations: { 'slipway.dev/retry': 'before the backup' },
      },
      spec: { environment: 'prod', regions: ['nowhere'], template: web('api:1') },
    });
    const until = (reason) =>
      eventually(async () =>
        expect((await hub.get(applications, application.metadata)).status).toMatchObject(
          withReadyReason(reason),
        ),
      );
    await until('AwaitingRestore');
    expect(await hub.get(secrets, copyKeyOf(applications, application))).toBeUndefined();
    await slipwayOk('retry', 'application/api', '-n', team.namespace);
    await until(expect.not.stringMatching('AwaitingRestore'));
    await hub.delete(applications, application.metadata);
  });
});
