// A Distribution's source is fetched once, pinned, and then delivered like inline YAML.
import { afterEach, describe, expect, test } from 'vitest';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { configMaps, secrets, toBase64 } from '../../../src/kube/builtin.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { createDistribution, on, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import {
  eventually,
  fetchEvents,
  hub,
  members,
  newNamespace,
  unique,
  untilGone,
} from '../../support/sandbox/sandbox.ts';
import {
  allowRepository,
  applySecret,
  bindSecretReader,
  teamFor,
} from '../../support/sources/access.ts';
import { startGitServer, startHelmRepository } from '../../support/sources/servers.ts';
import { webChart } from '../../support/sources/web-chart.ts';

const { 'member-1': one, 'member-2': two } = members;
const BOTH = to('member-1', 'member-2');
const CANARY = { name: 'canary', clusters: on('member-1') };

afterEach(removeDeliveries);

const dataOn = async (member, { key }) => (await member.get(configMaps, key))?.data;
const images = async (shop) => (await shop.images()).slice(0, 2);
const containing = (text) => expect.stringContaining(text);

const storedFor = async ({ workflowId }) =>
  (
    await hub.list(metadataOf(secrets), {
      namespace: SYSTEM_NAMESPACE,
      labelSelector: `held-by.slipway.dev/${digest(workflowId)}`,
    })
  ).map(({ metadata }) => metadata.name);

async function deliverChart(charts, helm = {}, { intervalSeconds, namespace, ...spec } = {}) {
  const source = { helm: { repo: charts.url, chart: 'web', ...helm }, intervalSeconds };
  const options = { namespace: namespace ?? (await teamFor(charts.url)) };
  return createDistribution({ source, targets: BOTH, ...spec }, options);
}

async function withChart(options?) {
  const charts = await startHelmRepository(options);
  await charts.publish(webChart('1.0.0'));
  return charts;
}

describe('a chart', () => {
  test("is rendered with each cluster's version, variables and overrides", async () => {
    await using charts = await withChart();
    const values = {
      settings: { place: '${slipway.clusterName}.${slipway.region}', kept: '$${slipway.region}' },
      extraMaps: ['only-${slipway.clusterName}'],
    };
    const overrides = [
      { clusters: on('member-2'), values: { settings: { size: 'small' } } },
      {
        clusters: on('member-2'),
        target: { kind: 'Deployment' },
        patch: { spec: { replicas: 2 } },
      },
    ];
    const shop = await deliverChart(charts, { values }, { overrides });
    await shop.until({ phase: 'Ready', source: { version: '1.0.0' } });

    const common = {
      chart: '1.0.0',
      kubernetes: await one.version(),
      servesDeployments: 'true',
      isUpgrade: 'false',
      kept: '${slipway.region}',
    };
    expect(await dataOn(one, shop)).toEqual({ ...common, place: 'member-1.east' });
    expect(await dataOn(two, shop)).toEqual({ ...common, place: 'member-2.west', size: 'small' });
    expect((await shop.replicas()).slice(0, 2)).toEqual([1, 2]);

    const own = { ...shop.key, name: 'only-member-1' };
    expect(await one.get(configMaps, own)).toBeDefined();
    expect(await two.get(configMaps, own)).toBeUndefined();

    const fetches = charts.requests.length;
    await shop.edit({ source: { helm: { values: { extraMaps: null } } } });
    const { status } = await shop.until({ phase: 'Ready' });
    expect(await one.get(configMaps, own)).toBeUndefined();
    expect(status.inventory.objects.map(({ name }) => name)).toEqual([
      shop.key.name,
      shop.key.name,
    ]);
    expect(await dataOn(one, shop)).toMatchObject({ isUpgrade: 'true' });
    expect(charts.requests, 'new values need no new fetch').toHaveLength(fetches);
  });

  test('is rolled back, repaired and given to a new target while its repository is down', async () => {
    await using charts = await withChart();
    await charts.publish(webChart('2.0.0'));
    const rollout = { stages: [{ ...CANARY, soakSeconds: 3600 }] };
    const spec = { targets: to('member-1'), rollout: {} };
    const values = { settings: { cluster: '${slipway.clusterName}' } };
    const shop = await deliverChart(charts, { version: '1.0.0', values }, spec);
    await shop.until({ phase: 'Ready' });
    await shop.edit({ source: { helm: { version: '2.0.0' } }, rollout });
    await shop.until({ rollout: { revision: 2, step: 'Soaking' } });
    expect(await images(shop)).toEqual(['shop:2.0.0', undefined]);

    await charts.stop();
    await shop.run('rollout undo');
    await shop.until({ rollout: { phase: 'RolledBack' } });
    expect(await images(shop)).toEqual(['shop:1.0.0', undefined]);

    await one.delete(configMaps, shop.key);
    await shop.edit({ targets: BOTH });
    await eventually(async () => {
      expect(await dataOn(one, shop)).toMatchObject({ chart: '1.0.0', isUpgrade: 'false' });
      expect(await dataOn(two, shop)).toMatchObject({ chart: '1.0.0', cluster: 'member-2' });
    });
  });

  test('follows its range of versions through the stages, and a check that finds nothing writes nothing', async () => {
    await using charts = await withChart();
    const spec = { intervalSeconds: 1, rollout: {} };
    const shop = await deliverChart(charts, { version: '1.x' }, spec);
    await shop.until({ phase: 'Ready' });
    const gated = { stages: [CANARY, { name: 'fleet', requireApproval: true }] };
    await shop.edit({ rollout: gated });
    const { metadata } = await shop.until({ phase: 'Ready' });

    await charts.publish(webChart('2.0.0'));
    const checks = charts.requests.length;
    await eventually(() => expect(charts.requests.length).toBeGreaterThan(checks + 2));
    expect((await shop.read()).metadata.resourceVersion).toBe(metadata.resourceVersion);

    await charts.publish(webChart('1.1.0'));
    await shop.until({
      source: { version: '1.1.0' },
      rollout: { revision: 2, stage: 'fleet', step: 'AwaitingApproval' },
    });
    expect(await images(shop)).toEqual(['shop:1.1.0', 'shop:1.0.0']);
    await shop.run('approve');
    await shop.until({ phase: 'Ready', rollout: { stableRevision: 2 } });

    await charts.stop();
    await shop.until({ phase: 'Ready', source: { checkFailure: containing(charts.url) } });
    await eventually(async () =>
      expect((await fetchEvents(shop)).map(({ reason }) => reason)).toContain('SourceCheckFailed'),
    );
  });

  test('stalls on a broken new version, keeps repairing the old one, and takes the next on a retry', async () => {
    await using charts = await withChart();
    const shop = await deliverChart(charts);
    await shop.until({ phase: 'Ready' });
    await charts.publish(webChart('1.1.0', { 'templates/bad.yaml': '{{ .Values.no.such }}' }));
    await shop.run('retry');
    await shop.until({
      phase: 'Stalled',
      message: containing('bad.yaml'),
      source: { version: '1.0.0' },
    });
    await one.delete(configMaps, shop.key);
    await eventually(async () => expect(await dataOn(one, shop)).toMatchObject({ chart: '1.0.0' }));

    await charts.publish(webChart('1.2.0'));
    await shop.run('retry');
    await shop.until({ phase: 'Ready', source: { version: '1.2.0' } });
    expect(await images(shop)).toEqual(['shop:1.2.0', 'shop:1.2.0']);
  });

  test.for([
    ['without a rollout', undefined],
    ['with a rollout', {}],
  ])('%s: a wrong edit stalls with the cause, and removes nothing', async ([, rollout]) => {
    await using charts = await withChart();
    const helm = { repo: charts.url, chart: 'web', version: '1.0.0', values: null };
    const shop = await deliverChart(charts, { version: '1.0.0' }, { rollout });
    await shop.until({ phase: 'Ready' });

    for (const [mistake, cause] of [
      [{ repo: `${charts.url}/nowhere` }, '/nowhere'],
      [{ chart: 'wep' }, 'wep'],
      [{ version: '7.x' }, '7.x'],
      [{ values: { refuse: 'this' } }, 'cannot use this'],
    ]) {
      // The edit is refused as a whole, so the dropped target keeps its copies too.
      await shop.edit({ source: { helm: { ...helm, ...mistake } }, targets: to('member-1') });
      await shop.until({ phase: 'Stalled', message: containing(cause) });
      expect(await images(shop)).toEqual(['shop:1.0.0', 'shop:1.0.0']);
    }

    await charts.stop();
    await shop.edit({ source: { helm }, targets: BOTH });
    const { status } = await shop.until({ phase: 'Ready' });
    expect(status.source.problem).toBeUndefined();
    expect(status.source.pinned).toHaveLength(1);
  });

  test('waits for its Repository and for the right password, which is recorded nowhere', async () => {
    const [right, wrong] = [unique('right-password'), unique('wrong-password')];
    await using charts = await withChart({ credentials: { username: 'ci', password: right } });
    const namespace = await newNamespace();
    const shop = await deliverChart(charts, {}, { namespace });
    await shop.until({ phase: 'Stalled', message: containing('Repository') });
    expect(charts.requests).toEqual([]);

    const key = { namespace: SYSTEM_NAMESPACE, name: unique('login') };
    await applySecret(key, { username: 'ci', password: wrong }, {});
    await allowRepository(charts.url, namespace, { secretRef: { name: key.name } });
    await shop.until({ phase: 'Stalled', message: containing('401') });
    await applySecret(key, { username: 'ci', password: right }, {});
    await shop.until({ phase: 'Ready' });

    const texts = await fetchRecordedTexts(`WorkflowId = '${shop.workflowId}'`);
    expect([right, wrong].flatMap((secret) => placesWith(texts, secret))).toEqual([]);
  });

  test('is stored once for two Distributions, and goes with the last of them', async () => {
    await using charts = await startHelmRepository();
    await charts.publish(webChart('1.0.0', { 'files/own': unique('mark') }));
    const [first, second] = [await deliverChart(charts), await deliverChart(charts)];
    const [{ status }] = await Promise.all(
      [first, second].map((each) => each.until({ phase: 'Ready' })),
    );
    const archive = {
      namespace: SYSTEM_NAMESPACE,
      name: `content-${status.source.fetched.archive}-0`,
    };
    expect(await storedFor(first)).toContain(archive.name);
    expect(await storedFor(second)).toContain(archive.name);

    await first.remove();
    expect(await storedFor(first)).toEqual([]);
    expect(await hub.get(secrets, archive)).toBeDefined();
    await second.edit({ source: null, resource: configMap() });
    await second.until({ phase: 'Ready' });
    await untilGone(hub, secrets, archive);
    expect((await second.read()).status.source).toBeUndefined();
  });
});

describe('Secrets on the hub', () => {
  test('give values only with the role and the label, and what a chart or a member quotes of them is hidden', async () => {
    await using charts = await withChart();
    const namespace = await teamFor(charts.url);
    const key = { namespace, name: 'values' };
    const [token, refused, policy] = ['token', 'refused', 'policy'].map((name) =>
      unique(`secret-${name}-value`),
    );
    const valuesOf = (values) => ({ 'values.yaml': JSON.stringify(values), single: 'a: b, c' });
    await applySecret(key, valuesOf({ settings: { token, size: 'weakest' } }), {});
    const valuesFrom = [
      { kind: 'Secret', name: 'values' },
      { kind: 'Secret', name: 'values', valuesKey: 'single', targetPath: 'settings.with\\.dot' },
      { kind: 'ConfigMap', name: 'absent', optional: true },
    ];
    const values = { settings: { size: 'inline', 'with.dot': 'inline' } };
    const shop = await deliverChart(charts, { valuesFrom, values }, { namespace });
    await shop.until({
      reason: 'ReferenceForbidden',
      message: containing('slipway-secret-reader'),
    });
    await bindSecretReader(namespace);
    await shop.until({ reason: 'SecretNotDeliverable' });

    await applySecret(key, valuesOf({ settings: { token, size: 'weakest' } }));
    await shop.until({ phase: 'Ready' });
    expect(await dataOn(one, shop)).toMatchObject({ token, size: 'inline', 'with.dot': 'a: b, c' });

    await applySecret(key, valuesOf({ refuse: refused }));
    await shop.until({ phase: 'Stalled', message: containing('cannot use [hidden]') });
    await applySecret(key, valuesOf({ pullPolicy: policy }));
    const { status } = await shop.until({
      reason: 'ResourceRefused',
      message: containing('[hidden]'),
    });

    const texts = await fetchRecordedTexts(`WorkflowId = '${shop.workflowId}'`);
    texts.set('status', JSON.stringify(status));
    expect([token, refused, policy].flatMap((secret) => placesWith(texts, secret))).toEqual([]);
  });

  test('are delivered by reference, and a change of one is a revision that can be undone', async () => {
    const namespace = await newNamespace();
    const key = { namespace, name: 'regcred' };
    await bindSecretReader(namespace);
    await applySecret(key, { token: 'first ${slipway.region}' });
    const spec = { resource: configMap(), secretsFrom: [{ name: key.name }], rollout: {} };
    const shop = await createDistribution({ ...spec, targets: BOTH }, { namespace });
    const tokenOnMember = async () => (await one.get(secrets, key)).data.token;
    await shop.until({ phase: 'Ready', rollout: { revision: 1 } });
    expect(await tokenOnMember()).toBe(toBase64('first ${slipway.region}'));

    await applySecret(key, { token: 'second' });
    await shop.until({ phase: 'Ready', rollout: { revision: 2 } });
    expect(await tokenOnMember()).toBe(toBase64('second'));

    await hub.delete(secrets, key);
    await shop.until({ reason: 'ReferenceNotFound' });
    await shop.run('rollout undo');
    await shop.until({ rollout: { phase: 'RolledBack' } });
    expect(await tokenOnMember()).toBe(toBase64('first ${slipway.region}'));
  });
});

describe('a Git folder', () => {
  const mapFile = (name, more = {}) => JSON.stringify(configMap({ a: '1' }, { name, ...more }));

  test('is built with Kustomize, and a commit elsewhere is no new revision', async () => {
    await using git = await startGitServer();
    await git.commit('apps', {
      'base/kustomization.yaml': 'resources: [map.yaml]',
      'base/map.yaml': mapFile('map'),
      'prod/kustomization.yaml': 'resources: [../base]\nnamePrefix: prod-',
    });
    const source = { git: { url: git.urlOf('apps'), path: 'prod' }, intervalSeconds: 1 };
    const namespace = await teamFor(git.url);
    const apps = await createDistribution({ source, targets: BOTH, rollout: {} }, { namespace });
    await apps.until({ phase: 'Ready' });
    expect(await one.get(configMaps, { namespace, name: 'prod-map' })).toBeDefined();

    const commit = await git.commit('apps', { 'README.md': 'Hello' });
    const version = containing(commit.slice(0, 7));
    await apps.until({ phase: 'Ready', source: { version }, rollout: { revision: 1 } });

    await git.commit('apps', { 'base/map.yaml': mapFile('renamed') });
    await apps.until({ phase: 'Ready', rollout: { revision: 2 } });
    expect(await one.get(configMaps, { namespace, name: 'prod-map' })).toBeUndefined();
  });

  test("is confined like anything else that a team delivers, and so are a chart's hooks", async () => {
    await using git = await startGitServer();
    const hook = { namespace: 'kube-system', annotations: { 'helm.sh/hook': 'pre-install' } };
    await git.commit('plain', { 'map.yaml': mapFile('map', { namespace: 'kube-system' }) });
    await git.commit('chart', webChart('1.0.0', { 'templates/hook.yaml': mapFile('map', hook) }));
    const namespace = await teamFor(git.url);
    for (const name of ['plain', 'chart']) {
      const source = { git: { url: git.urlOf(name) } };
      const apps = await createDistribution({ source, targets: BOTH }, { namespace });
      await apps.until({ phase: 'Stalled', reason: 'NotAllowed' });
    }
    expect(await one.get(configMaps, { namespace: 'kube-system', name: 'map' })).toBeUndefined();
  });
});

test('a variable without a value stalls only that cluster, and inline objects follow targetNamespace', async () => {
  const targetNamespace = unique('target');
  const resource = listOf(
    configMap({ region: '${slipway.region}' }, { name: 'on-${slipway.clusterName}' }),
  );
  const overrides = [
    { clusters: on('member-2'), patch: { data: { tier: '${slipway.labels.example.com/tier}' } } },
  ];
  const spec = { resource, overrides, targetNamespace, targets: BOTH };
  const maps = await createDistribution(spec, { namespace: SYSTEM_NAMESPACE });
  await maps.until({
    phase: 'Stalled',
    conditions: {
      'member-1': { status: 'True' },
      'member-2': { reason: 'UnknownVariable', message: containing('labels.example.com/tier') },
    },
  });
  const key = { namespace: targetNamespace, name: 'on-member-1' };
  expect((await one.get(configMaps, key)).data).toEqual({ region: 'east' });
  await maps.remove();
  expect(await one.get(configMaps, key)).toBeUndefined();
});
