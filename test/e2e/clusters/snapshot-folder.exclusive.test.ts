import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { secrets } from '../../../src/kube/builtin.ts';
import { revive } from '../../../src/sandbox/services.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import {
  folder,
  hub,
  launchOf,
  processes,
  slipway,
  unique,
} from '../../support/sandbox/sandbox.ts';

test('with --snapshot-folder an upgrade leaves a whole, private file, and nothing on the hub', async () => {
  const snapshots = folder.path('state', unique('snapshots'));
  const { args, ...launch } = launchOf('worker');
  await processes.kill('worker');
  await processes.start('worker-with-folder', {
    ...launch,
    args: [...args, `--snapshot-folder=${snapshots}`],
  });
  onTestFinished(() => processes.kill('worker-with-folder').then(() => revive(folder, 'worker')));
  const team = await newTeam();
  onTestFinished(() => team.cleanUp());

  const dev = await buildCluster(team, { version: 'v1.33.4' });
  await dev.edit({ version: 'v1.34.3' });
  // The rest of the upgrade has nothing to do with the folder.
  await dev.until({ snapshot: { version: 'v1.33.4' } });

  const names = readdirSync(snapshots);
  expect(names).toEqual([expect.stringMatching(/\.db\.gz$/)]);
  const file = join(snapshots, names[0]);
  expect((await dev.read()).status.snapshot.place).toBe(`${hostname()}:${file}`);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const saved = gunzipSync(readFileSync(file));
  expect(hash('sha256', saved.subarray(0, -32), 'buffer')).toEqual(saved.subarray(-32));
  const labelSelector = `slipway.dev/cluster-id=${dev.spec.id},slipway.dev/snapshot`;
  expect(await hub.list(secrets, { labelSelector })).toEqual([]);

  const to = join(snapshots, 'etcd.db');
  expect(
    await slipway('snapshot', 'provisionedcluster/dev', '-n', team.namespace, '--to', to),
  ).toMatchObject({ status: 1, stderr: expect.stringContaining(`copy ${hostname()}:${file}`) });
});
