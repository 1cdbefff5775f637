// The tests of the first `describe` share one cluster, and run in order.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Agent, request } from 'undici';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import {
  grantDownload,
  listSnapshots,
  verifySnapshot,
} from '../../../activities/clusters/backups/snapshots.ts';
import { readPki } from '../../../activities/clusters/provisioning/credentials.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { findCondition } from '../../../src/api/status.ts';
import { withSnapshotStore } from '../../../src/clusters/backups/access.ts';
import { keyringSecretOf } from '../../../src/clusters/backups/keys.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { queuesOf } from '../../../temporal/contract.ts';
import { startBucket } from '../../support/clusters/buckets.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { deleteCluster } from '../../support/clusters/claims.ts';
import {
  chunksOf,
  isWholeSnapshot,
  newEtcdSnapshot,
  withFlippedBit,
} from '../../support/clusters/etcd-snapshots.ts';
import { newTeam, newTeamForTest } from '../../support/clusters/teams.ts';
import { runSlipway } from '../../support/programs.ts';
import { fetchRecordedTexts, keyLine, placesWith } from '../../support/sandbox/leaks.ts';
import {
  currentBuild,
  eventually,
  fetchEvents,
  folder,
  hub,
  slipway,
  slipwayOk,
  temporal,
  unique,
  userWithRole,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const TARGET = 'provisionedcluster/dev';

let bucket;
beforeAll(async () => void (bucket = await startBucket()));
afterEach(() => void (bucket.refuse = undefined));
afterAll(() => bucket.close());

const backedUp = (status, reason, message = '') =>
  withCondition('BackedUp', { status, reason, message: expect.stringMatching(message) });

const objectsOf = (...ids) => ids.flatMap((id) => [`${id}.db.gz.enc`, `${id}.json`]).toSorted();

describe('a cluster with one master', () => {
  const files = folder.path('state', unique('backups'));
  const keyFile = join(files, 'backup.key');
  let team, dev, requester, prefix;

  const options = () => ['-n', team.namespace];
  const asRequester = (...args) =>
    slipway(...args, ...options(), '--kubeconfig', requester.kubeconfig);
  const annotate = (annotations) =>
    hub.patch(provisionedClusters, dev.key, { metadata: { annotations } });
  const backups = async () => (await dev.read()).status.backups;
  const eventsOf = async (wanted) =>
    (await fetchEvents(dev)).filter(({ reason }) => reason === wanted);
  const scope = async () => ({
    hub,
    cluster: await dev.read(),
    account: await hub.get(cloudAccounts, team.account.metadata),
    signal: AbortSignal.timeout(60_000),
  });

  async function backUp() {
    const { status, stdout, stderr } = await asRequester('backup', TARGET);
    expect(status, stderr).toBe(0);
    return stdout.trim();
  }

  /** New settings bring a backup at once. This waits for it. */
  async function changeSettings(settings) {
    const before = (await backups())?.observedSettings;
    await team.editAccount({ backups: settings });
    return eventually(async () => {
      const now = await backups();
      expect(now.observedSettings).not.toBe(before);
      expect(Date.parse(now.nextAt)).toBeGreaterThan(Date.now() + 60_000);
      return now;
    });
  }

  /** What `slipway doctor` runs. The command itself would also probe the accounts of other tests. */
  const checkAccount = () =>
    temporal.workflow.execute('accountCheck', {
      workflowId: unique('check'),
      taskQueue: queuesOf(currentBuild).lifecycles,
      args: [team.namespace],
    });

  async function overdueMetric() {
    const metrics = await (await fetch(`${folder.info.endpoints.watcher}/metrics`)).text();
    const name = `slipway_backup_overdue{cluster_namespace="${team.namespace}",cluster_name="dev"} `;
    return metrics.split(name)[1]?.[0];
  }

  beforeAll(async () => {
    mkdirSync(files, { recursive: true });
    team = await newTeam();
    dev = await buildCluster(team, { version: OLD });
    requester = await userWithRole('slipway-requester', team.namespace);
    prefix = `slipway/${team.namespace}/${dev.spec.id}/`;
  }, 200_000);
  afterAll(() => team.cleanUp(), 200_000);

  test('says that it has no backups, and is Ready all the same', async () => {
    await dev.until({ phase: 'Ready', ...backedUp('False', 'NoBackups', 'spec.backups') });
    expect((await asRequester('status', 'clusterclaim/request')).stdout).toContain(
      'Backups\n  The cluster has one master and no backups',
    );
    expect(await asRequester('backups', TARGET)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`set spec.backups in CloudAccount ${team.namespace}`),
    });
    expect(await overdueMetric()).toBeUndefined();
  });

  test("is backed up on schedule with the account's own credentials, and old snapshots go", async () => {
    const { credentialsSecretRef: _, ...settings } = bucket.settings;
    await team.editAccount({ backups: { ...settings, schedule: '2s', retention: 2 } });
    const seen = new Set();
    await eventually(async () => {
      for (const { id } of (await backups())?.snapshots ?? []) seen.add(id);
      expect(seen.size).toBeGreaterThan(3);
    });
    // No turn of this schedule is likely to fall into the rest of these tests.
    const { snapshots, latest, location } = await changeSettings({ schedule: '9999d' });
    expect(snapshots).toMatchObject(Array(2).fill({ version: OLD, cause: 'Schedule' }));
    expect(latest).toEqual(snapshots[0]);
    expect(location).toBe(`s3://slipway-backups/${prefix}`);
    expect(await bucket.list(prefix)).toEqual(objectsOf(...snapshots.map(({ id }) => id)));
    await dev.until({ phase: 'Ready', ...backedUp('True', 'BackedUp', latest.id) });
  });

  test('a requester takes a backup and lists it, and it clears away what a dead worker left', async () => {
    await bucket.write(`${prefix}20200101-000000-dead.db.gz.enc`, 'data without a record');
    await bucket.startUpload(`${prefix}20200101-000000-beef.db.gz.enc`);
    await bucket.write(`${prefix}notes.txt`, 'not ours');
    const id = await backUp();
    const [table, json] = await Promise.all([
      asRequester('backups', 'clusterclaim/request'),
      asRequester('backups', TARGET, '-o', 'json'),
    ]);
    expect(table.stdout).toMatch(
      new RegExp(
        `^ID +TIME +AGE +VERSION +SIZE +CAUSE\n${id} +\\S+Z +\\S+s +${OLD} +1.0Mi +Request`,
      ),
    );
    const { snapshots } = JSON.parse(json.stdout);
    expect(snapshots[0]).toMatchObject({
      id,
      size: (await bucket.read(`${prefix}${id}.db.gz.enc`)).length,
    });
    expect(await bucket.list(prefix)).toEqual([...objectsOf(id, snapshots[1].id), 'notes.txt']);
    expect(await bucket.listUploads(prefix)).toEqual([]);
    await bucket.remove(`${prefix}notes.txt`);
  });

  test('retention leaves the snapshot that a restore names', async () => {
    const { latest } = await backups();
    await annotate({ 'slipway.dev/restore-snapshot': `${latest.id}/one` });
    const { snapshots } = await changeSettings({ retention: 1 });
    expect(await bucket.list(prefix)).toEqual(objectsOf(snapshots[0].id, latest.id));
    await annotate({ 'slipway.dev/restore-snapshot': null });
    await eventually(async () => expect((await dev.read()).status.restoreRequest).toBeUndefined());
    expect(objectsOf(await backUp())).toEqual(await bucket.list(prefix));
  });

  test('a machine can fetch a snapshot by its URL, and decrypt it with openssl', async () => {
    const [{ id }] = await listSnapshots(await scope());
    expect(await verifySnapshot(await scope(), id)).toMatchObject({
      cluster: { id: dev.spec.id, ...dev.key },
      version: OLD,
      etcdVersion: expect.stringMatching(/^3\./),
    });
    const { url, passphrase, sha256, caBundle } = await grantDownload(await scope(), id, 300);
    expect(new URL(url).searchParams.get('X-Amz-Expires')).toBe('300');
    const dispatcher = new Agent({ connect: { ca: caBundle } });
    const input = Buffer.from(await (await request(url, { dispatcher })).body.arrayBuffer());
    await dispatcher.close();
    expect(hash('sha256', input)).toBe(sha256);
    const args = ['enc', '-d', '-aes-256-ctr', '-pbkdf2', '-pass', `pass:${passphrase}`];
    const gzipped = execFileSync('openssl', args, { input, maxBuffer: 2 ** 24 });
    expect(isWholeSnapshot(gunzipSync(gzipped))).toBe(true);
  });

  test('a corrupt, missing or foreign snapshot is refused', async () => {
    const own = await scope();
    const { id } = own.cluster.status.backups.latest;
    const reasonFor = (wanted) => verifySnapshot(own, wanted).catch(({ reason }) => reason);
    const dataKey = `${prefix}${id}.db.gz.enc`;
    const data = await bucket.read(dataKey);
    await bucket.write(dataKey, withFlippedBit(data, 500_000));
    expect(await reasonFor(id)).toBe('SnapshotCorrupt');
    await bucket.remove(dataKey);
    expect(await reasonFor(id)).toBe('SnapshotMissing');
    expect(await listSnapshots(own)).toEqual([]);
    await bucket.write(dataKey, data);
    expect(await reasonFor('20200101-000000-0000')).toBe('SnapshotMissing');

    const pki = await readPki(own);
    const add = (to, keys) =>
      withSnapshotStore(to, (store, key) => {
        const facts = { cause: 'Schedule', version: OLD, etcdVersion: '3.6.5' };
        return store.add({ ...facts, pki: keys, data: chunksOf(newEtcdSnapshot(1024)) }, key);
      });
    const otherId = 'x'.repeat(16);
    const other = await add({ ...own, cluster: { ...own.cluster, spec: { id: otherId } } }, pki);
    for (const name of objectsOf(other.id)) {
      const copy = await bucket.read(`slipway/${team.namespace}/${otherId}/${name}`);
      await bucket.write(prefix + name, copy);
    }
    const withOtherCA = await add(own, { ...pki, ca: await createAuthority('other') });
    expect(await reasonFor(other.id)).toBe('SnapshotForeign');
    expect(await reasonFor(withOtherCA.id)).toBe('SnapshotForeign');
    expect(await reasonFor(`../${otherId}/${other.id}`)).toBe('SnapshotMissing');

    // What is not this cluster's neither counts nor is removed.
    const next = await backUp();
    expect(await backups()).toMatchObject({ snapshots: [{ id: next }], unusable: 1 });
    expect(await bucket.list(prefix)).toEqual(objectsOf(next, other.id));
    for (const name of objectsOf(other.id)) await bucket.remove(prefix + name);
  });

  test('a large snapshot goes up in parts, and one that fails leaves nothing', async () => {
    const own = await scope();
    const pki = await readPki(own);
    const before = await bucket.list(prefix);
    const snapshot = newEtcdSnapshot(18 * 2 ** 20);
    const add = (data) =>
      withSnapshotStore(own, (store, key) =>
        store.add({ cause: 'Schedule', version: OLD, etcdVersion: '3.6.5', pki, data }, key),
      );
    async function* cutShort() {
      yield* chunksOf(snapshot);
      throw new Error('etcd has gone');
    }
    await expect(add(cutShort())).rejects.toThrow(/^etcd has gone$/);
    bucket.refuse = ({ path }) => path.includes('partNumber=2') && 'AccessDenied';
    await expect(add(chunksOf(snapshot))).rejects.toMatchObject({ reason: 'NotAuthorized' });
    bucket.refuse = undefined;
    expect(await bucket.list(prefix)).toEqual(before);
    expect(await bucket.listUploads(prefix)).toEqual([]);

    const { id } = await add(chunksOf(snapshot));
    expect(bucket.requests.filter(({ path }) => RegExp(`${id}.*partN`).test(path))).toHaveLength(3);
    const to = join(files, 'large.db');
    await slipwayOk('snapshot', TARGET, ...options(), '--snapshot', id, '--to', to);
    expect(readFileSync(to).equals(snapshot)).toBe(true);
  });

  test('while backups fail, the last good one stays, and the cluster becomes overdue', async () => {
    await backUp();
    const before = await bucket.list(prefix);
    const earlierWarnings = (await eventsOf('BackupOverdue')).length;
    expect(await overdueMetric()).toBe('0');
    bucket.refuse = ({ method }) => method === 'PUT' && 'AccessDenied';
    await team.editAccount({ backups: { schedule: '4s' } });
    expect(await asRequester('backup', TARGET)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('PutObject failed on bucket slipway-backups'),
    });
    const overdue = backedUp('False', 'BackupOverdue', 'AccessDenied');
    await dev.until({ phase: 'Ready', backups: { lastError: { reason: 'NotAuthorized' } } });
    await dev.until(overdue);
    expect(await overdueMetric()).toBe('1');
    expect(await checkAccount()).toEqual({
      isWell: false,
      message: expect.stringContaining('PutObject failed on bucket slipway-backups'),
    });
    expect(await bucket.list(prefix)).toEqual(before);

    // A report of the cluster's own workflow keeps the condition as it is.
    const { status } = await dev.read();
    await annotate({ 'slipway.dev/paused': 'true' });
    await dev.until({ phase: 'Paused', ...backedUp('False', 'BackupOverdue', 'is paused') });
    await annotate({ 'slipway.dev/paused': null });
    const resumed = await dev.until({ phase: 'Ready', ...overdue });
    expect(findCondition(resumed.status.conditions, 'BackedUp').lastTransitionTime).toBe(
      findCondition(status.conditions, 'BackedUp').lastTransitionTime,
    );
    expect((await eventsOf('BackupOverdue')).slice(earlierWarnings)).toMatchObject([
      { type: 'Warning' },
    ]);

    bucket.refuse = undefined;
    expect(await checkAccount()).toEqual({
      isWell: true,
      message: expect.stringContaining(
        `Backups go to s3://slipway-backups/slipway/${team.namespace}/`,
      ),
    });
    expect(await bucket.list(`slipway/${team.namespace}/check-`)).toEqual([]);
    await dev.until(backedUp('True', 'BackedUp'));
    await eventually(async () => expect(await overdueMetric()).toBe('0'));
    expect((await changeSettings({ schedule: '9999d', retention: 3 })).lastError).toBeUndefined();
  });

  test('with the exported key and two files, and no hub, the snapshot and the keys come back', async () => {
    await slipwayOk('backup-key', 'export', team.namespace, '--to', keyFile);
    expect(statSync(keyFile).mode & 0o777).toBe(0o600);
    const { id } = (await backups()).latest;
    for (const name of objectsOf(id)) {
      writeFileSync(join(files, name), await bucket.read(prefix + name));
    }
    const decrypt = (to) =>
      runSlipway(['decrypt-snapshot', join(files, `${id}.json`), '--key', keyFile, '--to', to], {
        env: { KUBECONFIG: '/dev/null' },
      });
    const good = join(files, 'good');
    expect(await decrypt(good)).toMatchObject({ status: 0 });
    expect(isWholeSnapshot(readFileSync(join(good, 'etcd.db')))).toBe(true);
    const pki = await readPki(await scope());
    expect(readFileSync(join(good, 'pki/etcd/ca.key'), 'utf8')).toBe(pki.etcd.key);
    expect(readFileSync(join(good, 'pki/sa.pub'), 'utf8')).toBe(pki.sa.cert);

    const data = join(files, `${id}.db.gz.enc`);
    writeFileSync(data, withFlippedBit(readFileSync(data), 900_000));
    const bad = join(files, 'bad');
    expect((await decrypt(bad)).stderr).toContain('is corrupt');
    expect(existsSync(bad)).toBe(false);
  });

  test('a hub that has lost the key makes no new one, and lists the snapshots again once it is imported', async () => {
    const { latest } = await backups();
    const secret = keyringSecretOf(team.namespace);
    await hub.delete(secrets, secret);
    await hub.patch(provisionedClusters, dev.key, { status: { backups: null } }, 'status');
    await dev.until({ backups: { lastError: { reason: 'BackupKeyLost' } } });
    expect(await hub.get(secrets, secret)).toBeUndefined();

    await slipwayOk('backup-key', 'import', team.namespace, '--from', keyFile);
    const id = await backUp();
    expect((await backups()).snapshots.map((each) => each.id)).toEqual(
      expect.arrayContaining([id, latest.id]),
    );
  });

  test('the snapshot before an upgrade goes to the bucket, and outlasts the retention', async () => {
    await dev.edit({ version: NEW });
    const { snapshot } = (await dev.until({ phase: 'Ready', version: NEW })).status;
    const { snapshots } = await changeSettings({ retention: 1 });
    expect(snapshots).toMatchObject([{ version: NEW }, { version: OLD, cause: 'Upgrade' }]);
    expect(snapshot.place).toBe(`s3://slipway-backups/${prefix}${snapshots[1].id}.db.gz.enc`);
    const labelSelector = `slipway.dev/cluster-id=${dev.spec.id},slipway.dev/snapshot`;
    expect(await hub.list(secrets, { labelSelector })).toEqual([]);
    const to = join(files, 'upgrade.db');
    expect(await slipwayOk('snapshot', TARGET, ...options(), '--to', to)).toContain(OLD);
    expect(isWholeSnapshot(readFileSync(to))).toBe(true);
  });

  test('no passphrase or key is in Temporal, a log, an Event, status or a record', async () => {
    const own = await scope();
    const texts = await fetchRecordedTexts(
      ['backupcluster', 'reportbackups', 'provisionedcluster']
        .map((type) => `WorkflowId = '${type}/${team.namespace}/dev'`)
        .join(' OR '),
    );
    expect([...texts.keys()].join()).toContain('backupcluster/');
    texts.set('status', JSON.stringify(own.cluster));
    const hidden = [
      readFileSync(keyFile, 'utf8').trim().split(':').at(-1),
      ...Object.values(await readPki(own)).map(({ key }) => keyLine(key)),
    ];
    for (const { id } of await listSnapshots(own)) {
      hidden.push((await grantDownload(own, id, 1)).passphrase);
      texts.set(id, (await bucket.read(`${prefix}${id}.json`)).toString());
    }
    expect(hidden.flatMap((secret) => placesWith(texts, secret))).toEqual([]);
  });

  test('its backups stay when it is deleted', async () => {
    const before = await bucket.list(prefix);
    expect((await asRequester('delete', TARGET)).stdout).toContain(
      `Its backups stay in s3://slipway-backups/${prefix}`,
    );
    await deleteCluster(dev);
    expect(await bucket.list(prefix)).toEqual(before);
  });
});

test('on another platform the store needs a Secret and TLS, and a dead cluster keeps its list', async () => {
  const team = await newTeamForTest({}, 'Harvester');
  const refusalOf = (change) =>
    team
      .editAccount({ backups: { ...bucket.settings, ...change } })
      .catch(({ message }) => message);
  expect(await refusalOf({ credentialsSecretRef: undefined })).toContain('credentialsSecretRef');
  expect(await refusalOf({ endpoint: 'http://localhost.invalid' })).toContain('insecureAllowHTTP');

  await team.editAccount({ backups: { ...bucket.settings, caBundle: undefined } });
  const dev = await buildCluster(team);
  await dev.until({ backups: { lastError: { reason: 'UntrustedCertificate' } } });
  await team.editAccount({ backups: bucket.settings });
  const { status } = await dev.until(backedUp('True', 'BackedUp'));

  await dev.destroy(status.machines[0]);
  await eventually(() => expect(dev.owner.version()).rejects.toThrow());
  await hub.patch(provisionedClusters, dev.key, { status: { backups: null } }, 'status');
  await team.editAccount({ backups: { schedule: '1s' } });
  await dev.until({
    backups: { snapshots: expect.arrayContaining([status.backups.latest]) },
    ...backedUp('False', 'BackupOverdue', 'no member of etcd'),
  });
});
