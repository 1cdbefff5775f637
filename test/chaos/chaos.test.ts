// One fleet goes through random faults, a restore and an uninstall. The tests run in order.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { kindsWithLifecycle, lifecycles } from '../../activities/lifecycle-registry.ts';
import { applications } from '../../src/api/application.ts';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../src/api/cluster-update-claim.ts';
import { fleetUpgrades } from '../../src/api/fleet-upgrade.ts';
import { identities, tenants } from '../../src/api/liqo.ts';
import { peerings } from '../../src/api/peering.ts';
import {
  configMaps,
  crds,
  deployments,
  fromBase64,
  namespaced,
  nodes,
  secrets,
  signingRequests,
} from '../../src/kube/builtin.ts';
import { keyText } from '../../src/kube/objects.ts';
import { observe } from '../../src/runtime/observation.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { prepareBackups } from '../../src/sandbox/platforms/backups.ts';
import { startSlipway } from '../../src/sandbox/services.ts';
import { installClusterApi, newCapiFixture } from '../support/cluster-api/cluster-api.ts';
import { startBucket } from '../support/clusters/buckets.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { newTeam } from '../support/clusters/teams.ts';
import { listPeerObjects } from '../support/peering/peering.ts';
import { countAwsResources, madeSince, resourcesOfCluster } from '../support/providers/aws.ts';
import { platformFixtures } from '../support/providers/fixtures.ts';
import { listHarvesterObjects } from '../support/providers/harvester.ts';
import { hasVcenter } from '../support/providers/vsphere.ts';
import { helm } from '../support/sandbox/helm.ts';
import { fetchRecordedTexts, keyLine, placesWith } from '../support/sandbox/leaks.ts';
import {
  eventually,
  folder,
  hub,
  members,
  newNamespace,
  processes,
  slipway,
  slipwayOk,
  temporal,
  unique,
} from '../support/sandbox/sandbox.ts';
import { backUp, emptyHub, restore } from './backup.ts';
import { Faults, startSecondWorker, WORKERS } from './faults.ts';
import * as users from './users.ts';

const { CHAOS_SEED = '1', CHAOS_FAULTS = '200' } = process.env;
const PROVIDERS = ['AWS', ...(hasVcenter ? ['vSphere'] : []), 'Harvester'];
const SETTLED = { version: users.NEW, masterNum: 1, workerNum: 2, workers: 3 };
const jobs = namespaced('batch/v1', 'Job');
const pair = [members['member-1'], members['member-2']];
const faults = new Faults(CHAOS_SEED, Number(CHAOS_FAULTS));
const teams = {};
let fixture, namespace, emptyAws, built, rounds, recordedBeforeWipe;

const onEach = (read) => Promise.all(pair.map(read));

/** Waits until every object on the hub has settled on its current inputs, and returns their states. */
const untilAllSettled = () =>
  eventually(async () => {
    const states = {};
    for (const kind of kindsWithLifecycle) {
      const lifecycle = lifecycles[kind.kind];
      for (const object of (await hub.list(kind)).filter((each) => !lifecycle.isIgnored?.(each))) {
        const id = `${kind.kind} ${keyText(object.metadata)}`;
        const { state, reason, message } = lastReportOf(lifecycle, object) ?? {};
        expect(object.status?.observedInputs, id).toBe(
          (await observe(lifecycle, object, hub)).inputsDigest,
        );
        expect(
          state === 'Ready' || ['RolledBack', 'Rejected', 'ClusterDeleted'].includes(reason),
          `${id}: ${message}`,
        ).toBe(true);
        states[id] = [
          state,
          reason,
          object.status.phase,
          object.status.rollout?.revision,
          object.status.placement?.shares,
        ];
      }
    }
    return states;
  }, 180_000);

/** Everything that Slipway has made outside the hub, by ids that would change if it were replaced. */
async function listExternalResources() {
  const idsOf = (objects) =>
    objects.map(({ metadata }) => `${metadata.uid} ${metadata.generation}`);
  return {
    platforms: await Promise.all(
      PROVIDERS.map((provider) => platformFixtures[provider].listResources(teams[provider])),
    ),
    vms: await listHarvesterObjects(fixture.namespace),
    nodes: await Promise.all(built.map(async ({ owner }) => idsOf(await owner.list(nodes)))),
    delivered: await onEach((member) =>
      Promise.all(
        [configMaps, secrets, deployments, jobs].map(async (kind) =>
          idsOf(await member.list(kind, { namespace })),
        ),
      ),
    ),
    peers: await onEach(async (member) =>
      (await member.list(tenants)).map(({ metadata }) => metadata.uid),
    ),
  };
}

beforeAll(async () => {
  const backups = { ...(await prepareBackups(folder, hub)), schedule: '45s', retention: 2 };
  for (const provider of PROVIDERS) teams[provider] = await newTeam({ backups }, provider);
  await teams.Harvester.useAccountImages();
  [namespace, emptyAws] = await Promise.all([
    newNamespace(),
    countAwsResources(),
    startSecondWorker(),
    installClusterApi('v1beta2'),
  ]);
  fixture = await newCapiFixture('v1beta2', { onTestFinished() {} });
  await fixture.provision();
});

afterAll(() => [...Object.values(teams), fixture].forEach(({ gate }) => gate.close()));

test('every lifecycle comes to its end while processes die, replies are lost and Temporal is wiped', async () => {
  for (const provider of PROVIDERS) {
    faults.dropReplies(provider, teams[provider].gate);
  }
  faults.dropReplies('Harvester', fixture.gate);
  const wipe = teams.AWS.gate.next('RunInstances', async (forward) => {
    const answer = await forward();
    await faults.wipeTemporal(async () => {
      expect((await temporal.workflow.count("ExecutionStatus = 'Running'")).count).toBeGreaterThan(
        2,
      );
      recordedBeforeWipe = await fetchRecordedTexts();
    });
    return answer;
  });
  const [clusters, settings, releases, application, machines] = await Promise.all([
    users.clusters(Object.values(teams)),
    users.settings(faults, namespace),
    users.releases(faults, namespace),
    users.application(faults, namespace),
    users.machines(faults, fixture),
    users.infrastructure(faults),
    users.peering(faults),
    users.briefCluster(teams.AWS),
    faults.disruptProcesses(),
    wipe,
  ]);
  [built, rounds] = [clusters, { settings, releases, application, machines }];
  console.log({ seed: CHAOS_SEED, faults: faults.total, ...faults.counts, rounds });
  await untilAllSettled();
});

test('nothing is doubled, leaked or wrongly deleted', async () => {
  for (const cluster of built) await cluster.expectSettled(SETTLED);
  expect(await madeSince(emptyAws)).toEqual(resourcesOfCluster(4));
  expect(
    (await listHarvesterObjects(fixture.namespace))
      .filter((name) => name.includes('vm-'))
      .map((name) => /vm-\d+/.exec(name)[0]),
  ).toEqual(Array(3).fill(`vm-${rounds.machines}`));
  const names = async (member, kind) =>
    (await member.list(kind, { namespace })).map(({ metadata }) => metadata.name);
  const images = async (member) =>
    (await member.list(deployments, { namespace })).map(
      ({ spec }) => spec.template.spec.containers[0].image,
    );
  await eventually(async () => {
    for (const member of pair) {
      expect([
        await names(member, configMaps),
        await names(member, secrets),
        await names(member, jobs),
      ]).toEqual([[`round-${rounds.settings}`], ['token'], []]);
      expect(await images(member)).toEqual([
        `api:${rounds.application}`,
        `shop:${rounds.releases}`,
      ]);
      expect(await member.list(signingRequests)).toEqual([]);
    }
    expect(
      await onEach(async (member) => [
        (await member.list(tenants)).length,
        (await member.list(identities)).length,
      ]),
    ).toEqual([
      [0, 2],
      [1, 0],
    ]);
    expect(
      (await listPeerObjects('member-2', pair[0])).filter((trace) => /Binding|grant/.test(trace)),
    ).toEqual([]);
  });
});

/** Each cluster has a recent backup that reads back whole, and its bucket holds nothing but what retention keeps. */
async function expectBackedUp() {
  const bucket = await startBucket();
  onTestFinished(() => bucket.close());
  for (const { key, read } of built) {
    await eventually(async () => {
      const { backups, conditions } = (await read()).status;
      expect(conditions).toContainEqual(
        expect.objectContaining({ type: 'BackedUp', status: 'True' }),
      );
      const prefix = new URL(backups.location).pathname.slice(1);
      const ids = backups.snapshots.map(({ id }) => id);
      // The snapshot from before the upgrade is kept too.
      expect(ids.length).toBeLessThanOrEqual(3);
      expect(new Set(await bucket.list(prefix))).toEqual(
        new Set(ids.flatMap((id) => [`${id}.json`, `${id}.db.gz.enc`])),
      );
      expect(await bucket.listUploads(prefix)).toEqual([]);
      const file = folder.path('state', unique('snapshot'));
      await slipwayOk(
        'snapshot',
        `provisionedcluster/${key.name}`,
        '-n',
        key.namespace,
        '--snapshot',
        ids[0],
        '--to',
        file,
      );
    });
  }
}

test('every pool has its labels and taints, and every cluster its backups', async () => {
  for (const { owner } of built) {
    expect(await owner.list(nodes, { labelSelector: 'slipway.dev/pool=batch' })).toMatchObject([
      { metadata: { labels: users.POOL.labels }, spec: { taints: users.POOL.taints } },
    ]);
  }
  await expectBackedUp();
});

test('no secret is in a history, a log or an Event', async () => {
  const keys = (await hub.list(secrets, { namespace: 'slipway-system' })).flatMap(({ data }) =>
    data?.['tls.key'] ? keyLine(fromBase64(data['tls.key'])) : [],
  );
  expect(keys).toHaveLength(4 * built.length);
  const texts = new Map([...recordedBeforeWipe, ...(await fetchRecordedTexts())]);
  expect(placesWith(texts, 'Take a snapshot of etcd')).not.toEqual([]);
  for (const secret of [...keys, users.TOKEN, 'PRIVATE KEY-----', 'slipway-backup-key:']) {
    expect(placesWith(texts, secret)).toEqual([]);
  }
});

test('a backup that is restored in the worst order while Slipway runs finds the fleet again, and asks for no approval', async () => {
  const [states, resources] = [await untilAllSettled(), await listExternalResources()];
  for (const name of [...WORKERS, 'watcher']) await processes.kill(name);
  const backup = await backUp();
  await emptyHub();
  await helm('install', '--create-namespace');
  await installClusterApi('v1beta2');
  await startSlipway(folder, hub);
  await restore(backup, () =>
    eventually(async () => {
      for (const kind of [
        clusterClaims,
        clusterUpdateClaims,
        fleetUpgrades,
        applications,
        peerings,
      ]) {
        for (const object of await hub.list(kind)) {
          expect(lastReportOf(lifecycles[kind.kind], object)?.reason).toBe('AwaitingRestore');
        }
      }
    }),
  );
  await fixture.markProvisioned();
  await users.describeHub();

  expect(await untilAllSettled()).toEqual(states);
  expect(await listExternalResources()).toEqual(resources);
  for (const cluster of built) await cluster.expectSettled(SETTLED);
  await expectBackedUp();
});

test('the restored hub can delete what the old one built, to the last disk', async () => {
  await Promise.all(built.splice(1).map(deleteCluster));
  if (hasVcenter) expect(await platformFixtures.vSphere.listResources(teams.vSphere)).toEqual([]);
  expect(
    Object.values(await platformFixtures.Harvester.listResources(teams.Harvester)).flat(),
  ).toEqual([]);
});

test('"slipway uninstall" leaves every cluster and workload running, though a worker still runs', async () => {
  const resources = await listExternalResources();
  expect((await slipway('install')).stderr).toContain('helm upgrade');
  expect((await slipway('uninstall', '--delete-crds')).stderr).toContain('Cluster API may drain');
  expect(await slipwayOk('uninstall', '--delete-crds', '--force')).toContain('keeps running');
  await eventually(async () =>
    expect(await hub.list(crds, { labelSelector: 'slipway.dev/own' })).toEqual([]),
  );
  expect(await listExternalResources()).toEqual(resources);
  expect((await pair[1].list(tenants))[0].metadata.finalizers).toBeUndefined();
});
