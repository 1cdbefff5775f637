import { afterEach, beforeEach, expect, test } from 'vitest';
import { ensureFetched, fetchStored } from '../../../activities/clusters/addons/fetch.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { AddonRecords } from '../../../src/clusters/addons/records.ts';
import { readAccountInputs } from '../../../src/clusters/accounts/account-inputs.ts';
import { configMaps, secrets } from '../../../src/kube/builtin.ts';
import { startWebServer } from '../../support/sources/servers.ts';
import { memoryHub } from './memory-hub.ts';

let hub, web, addon;

const publish = (name) => web.put({ 'addon.yaml': `metadata: { name: ${name} }` });
const fetchRecords = async () => AddonRecords.fetch(hub.client, await hub.cluster('dev'));
const retry = () => hub.annotateCluster('dev', { 'slipway.dev/retry': 'again' });

/** Runs the step, and returns the file that the cluster has afterwards. */
async function runStep() {
  await ensureFetched(
    {
      hub: hub.client,
      cluster: await hub.cluster('dev'),
      account: { metadata: { name: 'aws' }, spec: { addons: [addon] } },
      signal: new AbortController().signal,
    },
    addon.name,
  );
  const { tree } = await fetchStored(hub.client, await fetchRecords(), addon);
  return [...tree.files.values()].join();
}

async function markInstalled() {
  const records = await fetchRecords();
  const record = records.get(addon.name);
  await records.save({ ...record, installedVersion: record.version });
}

async function loseStoredFiles() {
  for (const { metadata } of await hub.client.list(secrets)) {
    if (metadata.name.startsWith('content-')) await hub.client.delete(secrets, metadata);
  }
}

beforeEach(async () => {
  [hub, web] = await Promise.all([memoryHub(), startWebServer()]);
  await hub.addCluster('dev');
  addon = { name: 'plugin', source: { http: { url: `${web.url}/addon.yaml` } } };
  await publish('old');
  await runStep();
  await publish('new');
});
afterEach(() => web[Symbol.asyncDispose]());

test.each([
  ['the step is repeated', 'old', []],
  ['someone retries before it is installed', 'new', [retry]],
  ['someone retries after it is installed', 'old', [markInstalled, retry]],
  ['someone retries while the server is down', 'old', [() => web.stop(), retry]],
  ['the stored files are lost', 'new', [markInstalled, loseStoredFiles]],
])('if a source has changed and %s, the cluster has the %s files', async (_when, name, events) => {
  for (const event of events) await event();
  expect(await runStep()).toContain(`name: ${name}`);
});

test('of two steps that have read the same records, only one may write them', async () => {
  const late = await fetchRecords();
  await markInstalled();
  await expect(late.save({ ...late.get(addon.name), retry: 'other' })).rejects.toMatchObject({
    code: 409,
  });
});

test("an account's inputs change with a ConfigMap that holds an add-on's values", async () => {
  const helm = { valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] };
  await hub.editAccount({ addons: [{ ...addon, source: { ...addon.source, helm } }] });
  const account = await hub.client.get(cloudAccounts, { name: 'aws' });
  const before = await readAccountInputs(account, hub.client);
  await hub.client.create(configMaps, {
    metadata: { namespace: 'slipway-system', name: 'values' },
  });
  expect(await readAccountInputs(account, hub.client)).not.toEqual(before);
});
