// Restores from a snapshot. The sandbox's etcd keeps no data in snapshots, so test/nodes shows that objects come back.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { approvals } from '../../../src/api/approval.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { prepareBackups } from '../../../src/sandbox/platforms/backups.ts';
import { startBucket } from '../../support/clusters/buckets.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { newTeam, newTeamForTest } from '../../support/clusters/teams.ts';
import { hasVcenter } from '../../support/providers/vsphere.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import {
  eventually,
  fetchEvents,
  folder,
  hub,
  slipway,
  slipwayOk,
  untilRun,
  userWithRole,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];

const targetOf = ({ key }) => [`provisionedcluster/${key.name}`, '-n', key.namespace];
const restoresOf = async ({ key: { namespace } }) =>
  (await hub.list(approvals, { namespace })).filter(({ spec }) => spec.topic === 'Restore');

async function backUp(cluster) {
  await slipwayOk('backup', ...targetOf(cluster));
  return (await cluster.read()).status.backups.latest.id;
}

const untilRestored = (cluster, id) =>
  cluster.until({
    ...withCondition('Ready'),
    recovery: { snapshot: { id }, finishedAt: expect.any(String) },
  });

describe('on AWS, in order', () => {
  let bucket, team, dev, target, asRequester, asApprover, first, folderOf;

  beforeAll(async () => {
    bucket = await startBucket();
    team = await newTeam({ backups: { ...(await prepareBackups(folder, hub)), schedule: '99d' } });
    dev = await buildCluster(team, { version: OLD, masterNum: 3 });
    target = targetOf(dev);
    const as = async (role) => [
      ...target,
      '--kubeconfig',
      (await userWithRole(role, team.namespace)).kubeconfig,
    ];
    [asRequester, asApprover] = [await as('slipway-requester'), await as('slipway-approver')];
    first = await backUp(dev);
    folderOf = (id) => `slipway/${team.namespace}/${id}/`;
  }, 300_000);

  afterAll(async () => {
    await team.cleanUp();
    bucket.close();
  });

  test('a missing, corrupt or foreign snapshot is refused before any machine is touched', async () => {
    const before = await dev.machines();
    const own = folderOf(dev.spec.id);
    const refusalOf = async (id) => {
      const { status, stderr } = await slipway('restore', ...asRequester, '--snapshot', id);
      expect(status).toBe(1);
      return stderr;
    };
    expect(await refusalOf('20200101-000000-0000')).toMatch(
      /is not restored: .*20200101-000000-0000/,
    );

    const damaged = await backUp(dev);
    const data = (await bucket.list(own)).find(
      (name) => name.startsWith(damaged) && !name.endsWith('.json'),
    );
    const bytes = await bucket.read(own + data);
    bytes[bytes.length >> 1] ^= 1;
    await bucket.write(own + data, bytes);
    expect(await refusalOf(damaged)).toContain('is corrupt');

    const other = await buildCluster(team, { clusterName: 'other', version: OLD });
    const foreign = await backUp(other);
    for (const name of await bucket.list(folderOf(other.spec.id))) {
      await bucket.write(own + name, await bucket.read(folderOf(other.spec.id) + name));
    }
    expect(await refusalOf(foreign)).toContain(other.spec.id);

    await dev.until(withCondition('Ready'));
    expect(await dev.machines()).toEqual(before);
    expect(await restoresOf(dev)).toEqual([]);
    expect(
      (await fetchEvents(dev)).filter(({ reason }) => reason === 'RestoreRefused'),
    ).toHaveLength(3);
  });

  test('a requester may ask and withdraw, and only an approver decides', async () => {
    const before = await dev.names();
    expect(await slipwayOk('restore', ...asRequester, '--snapshot', first)).toContain(
      'The cluster still answers',
    );
    expect((await slipway('approve', ...asRequester)).status).toBe(1);
    await slipwayOk('restore', ...asRequester, '--cancel');
    await eventually(async () => expect(await restoresOf(dev)).toEqual([]));

    await slipwayOk('restore', ...asRequester, '--snapshot', first);
    await slipwayOk('reject', ...asApprover, '--reason', 'it runs');
    await dev.until({
      ...withCondition('Ready'),
      restoreRequest: { state: 'Rejected', message: expect.stringContaining('it runs') },
    });
    expect(await dev.names()).toEqual(before);
  });

  test('a cluster that has lost its quorum says so, and is restored only once that is approved', async () => {
    const [workers, masters] = [await dev.names('worker'), await dev.machines('master')];
    const zones = masters.map(({ zone }) => zone).sort((a, b) => a.localeCompare(b));
    await Promise.all(masters.slice(1).map(dev.destroy));
    const { status } = await dev.until(withReadyReason('QuorumLost'));
    expect(status).toMatchObject({ phase: 'Stalled' });
    expect(status.message).toContain(`"slipway restore ${target.join(' ')}"`);

    await slipwayOk('restore', ...asRequester, '--snapshot', first);
    await dev.until(withReadyReason('AwaitingApproval'));
    const waiting = (await restoresOf(dev)).filter(({ spec }) => !spec.decision);
    expect(waiting).toMatchObject([
      { spec: { summary: expect.stringMatching(/losing every change since .* until the outage/) } },
    ]);
    expect(await dev.names('master')).toEqual(masters.map(({ name }) => name));

    await slipwayOk('approve', ...asApprover);
    await untilRestored(dev, first);
    await dev.expectSettled({ version: OLD, masterNum: 3, workerNum: 1 });
    expect(await dev.names()).toEqual(['dev-master-3', 'dev-master-4', 'dev-master-5', ...workers]);
    expect(
      (await dev.machines('master')).map(({ zone }) => zone).sort((a, b) => a.localeCompare(b)),
    ).toEqual(zones);
    expect((await dev.read()).metadata.annotations).not.toHaveProperty([
      'slipway.dev/restore-snapshot',
    ]);
    const texts = await fetchRecordedTexts(`WorkflowId = '${dev.workflowId}'`);
    expect(placesWith(texts, 'a link to the snapshot')).not.toEqual([]);
    // The simulator of AWS logs the requests that it gets.
    expect(placesWith(texts, 'X-Amz-Signature').filter((place) => !/aws|moto/.test(place))).toEqual(
      [],
    );
  });

  test('a snapshot from before an upgrade takes the cluster back to that version', async () => {
    await dev.update({ updatedMasterNum: 1 });
    await dev.update({ updatedVersion: NEW });
    const shown = await slipwayOk('restore', ...asRequester, '--snapshot', first);
    expect(shown).toContain(`spec.version goes from ${NEW} to ${OLD}`);
    expect(shown).toMatch(/destroyed without a drain.*: dev-worker-1\./);
    await slipwayOk('approve', ...asApprover);
    await dev.expectSettled({ version: OLD, masterNum: 1, workerNum: 1 });
    expect(await dev.names('worker')).toEqual(['dev-worker-2']);
  });

  test('a restore that a retry finds half done never destroys a master that serves', async () => {
    const { status } = await dev.read();
    const [master, worker] = status.machines;
    const unfinished = { ...status.recovery, finishedAt: null };
    const rewind = async (fields) => {
      await hub.patch(
        provisionedClusters,
        dev.key,
        { status: { recovery: unfinished, ...fields } },
        'status',
      );
      await dev.retry();
    };
    await rewind({ machines: [{ ...master, phase: 'Failed' }, worker] });
    await dev.until(withReadyReason('RestoreIncomplete'));

    // As on a hub that was rolled back to before the worker was made.
    await rewind({ machines: [master], nextOrdinals: { ...status.nextOrdinals, worker: 2 } });
    await eventually(async () => expect((await dev.read()).status.recovery).toBeUndefined());
    await dev.expectSettled({ version: OLD, masterNum: 1, workerNum: 1 });
    expect(await dev.names()).toEqual([master.name, worker.name]);
  });
});

test.for([...(hasVcenter ? ['vSphere'] : []), 'Harvester'])(
  'on %s, a cluster is restored although the hub has lost its status too',
  async (provider) => {
    const team = await newTeamForTest({ backups: await prepareBackups(folder, hub) }, provider);
    const dev = await buildCluster(team);
    const id = await backUp(dev);
    const [master, worker] = await dev.machines();
    await dev.destroy(master);
    await dev.until(withReadyReason('QuorumLost'));
    await untilRun(dev.workflowId, 'FAILED');
    await hub.patch(provisionedClusters, dev.key, { status: null }, 'status');
    await dev.until(withReadyReason('QuorumLost'));

    await slipwayOk('restore', ...targetOf(dev), '--snapshot', id);
    await slipwayOk('approve', ...targetOf(dev));
    await untilRestored(dev, id);
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    expect(await dev.names('worker')).toEqual([worker.name]);
  },
);
