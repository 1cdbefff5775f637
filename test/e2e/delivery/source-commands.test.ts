// The commands show what a source renders to, and never a secret value.
import { afterAll, expect, test } from 'vitest';
import { applications } from '../../../src/api/application.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps, secrets, secretText, toBase64 } from '../../../src/kube/builtin.ts';
import { parseDocuments, toExactYaml } from '../../../src/kube/yaml.ts';
import {
  createDistribution,
  on,
  removeDeliveries,
  runDiff,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import {
  folder,
  hub,
  kubectl,
  members,
  newNamespace,
  slipway,
  slipwayOk,
  unique,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';
import { applySecret, bindSecretReader, teamFor } from '../../support/sources/access.ts';
import { startHelmRepository } from '../../support/sources/servers.ts';
import { webChart } from '../../support/sources/web-chart.ts';

const one = members['member-1'];

afterAll(removeDeliveries);

const fileWith = (...documents) =>
  folder.write(`state/${unique('manifest')}.yaml`, documents.map(toExactYaml).join('---\n'));

const runRender = ({ apiVersion, kind, key }, spec, ...flags) =>
  slipway('render', '-f', fileWith({ apiVersion, kind, metadata: key, spec }), ...flags);

const hookAt = (event) => `---
apiVersion: v1
kind: ConfigMap
metadata: { name: ${event}, annotations: { helm.sh/hook: ${event} } }
`;

/** It copies a generated password into a ConfigMap. */
const KEYS = `{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: {{ $password | quote }} }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: copied }
data: { url: "db://app:{{ $password }}@db-{{ .Chart.Version }}" }
`;

test('diff, render, an Approval and status show the change of a chart', async () => {
  await using charts = await startHelmRepository();
  const hooks = ['pre-install', 'pre-upgrade', 'pre-delete'].map(hookAt).join('');
  for (const version of ['1.0.0', '2.0.0']) {
    await charts.publish(
      webChart(version, { 'templates/keys.yaml': KEYS, 'templates/hooks.yaml': hooks }),
    );
  }
  const namespace = await teamFor(charts.url);
  await bindSecretReader(namespace);
  const setToken = (token) => applySecret({ namespace, name: 'values' }, { token });
  await setToken('planted-old');
  const specWith = (version, valuesKey = 'token', targets = to('member-1', 'member-2')) => ({
    targets,
    rollout: { stages: [{ name: 'all', requireApproval: true }] },
    source: {
      helm: {
        repo: charts.url,
        chart: 'web',
        version,
        values: { settings: { place: '${slipway.clusterName}' } },
        valuesFrom: [{ kind: 'Secret', name: 'values', valuesKey, targetPath: 'settings.token' }],
      },
    },
  });
  const planned = {
    apiVersion: distributions.apiVersion,
    kind: distributions.kind,
    key: { namespace, name: 'shop' },
  };

  const install = await runDiff(planned, specWith('1.0.0'));
  expect(install, install.stderr).toMatchObject({ status: 1 });
  expect(install.stdout).toContain(`Deployment ${namespace}/shop would be created`);
  expect(install.stdout.match(/The hook .*/)[0]).toContain('(pre-install) would run');
  expect(install.stdout).toContain('url: db://app:[hidden]@db-1.0.0');
  const held = [
    'get',
    'secrets',
    '-A',
    '-o',
    'jsonpath={.items[*].metadata.labels}',
    '-l',
    'slipway.dev/content',
  ];
  expect((await kubectl(held)).stdout, 'a diff stores nothing').not.toContain(namespace);

  const shop = await createDistribution(specWith('1.0.0'), planned.key);
  await shop.until({ reason: 'AwaitingApproval' });
  const firstApproval = await shop.run('approve');
  await shop.until({ phase: 'Ready' });
  const password = secretText(await one.get(secrets, { namespace, name: 'login' }), 'password');
  expect(await runDiff(shop, specWith('1.0.0'))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('no change'),
  });

  await applySecret({ namespace, name: 'values' }, { token: 'planted-old', next: 'planted-new' });
  const next = specWith('2.0.0', 'next');
  const [upgrade, removal, hidden, shown] = await Promise.all([
    runDiff(shop, next),
    runDiff(shop, specWith('1.0.0', 'token', to('member-1'))),
    runRender(shop, next, '--cluster', 'member-1'),
    runRender(shop, next, '--cluster', 'member-1', '--show-secrets'),
  ]);
  expect(upgrade.stdout).toContain('would have version 2.0.0 of its source, in place of 1.0.0');
  expect(removal.stdout).toMatch(/on member-2\n[^]*would be deleted[^]*\(pre-delete\) would run/);
  expect(hidden.stderr).toContain('--show-secrets');

  await shop.edit(next);
  await shop.until({ reason: 'AwaitingApproval', rollout: { revision: 2 } });
  const approval = await shop.run('approve');
  expect(approval).toMatch(/-version: 1.0.0\n +\+version: 2.0.0/);
  for (const text of [upgrade.stdout, approval]) {
    expect(text).toMatch(/\+ +(- )?image: shop:2.0.0/);
    expect(text).toMatch(/\+ +token: "\[hidden] \(after\)"/);
    expect(text).toContain('(pre-upgrade)');
    expect(text, 'the password is kept').not.toContain(`Secret ${namespace}/login`);
  }
  for (const text of [install.stdout, firstApproval, upgrade.stdout, hidden.stdout, approval]) {
    expect(text).not.toMatch(new RegExp(`planted|${password}|${toBase64(password)}`));
  }

  await shop.until({ phase: 'Ready' });
  const printed = parseDocuments(shown.stdout, 'the output');
  expect(new Set(printed.slice(-3).map(({ metadata }) => metadata.name))).toEqual(
    new Set(['pre-delete', 'pre-install', 'pre-upgrade']),
  );
  for (const name of ['shop', 'copied']) {
    const { data } = printed.find(
      ({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === name,
    );
    expect((await one.get(configMaps, { namespace, name })).data).toEqual(data);
  }

  const [listing, status, rollout, history] = await Promise.all([
    slipwayOk('status', '-n', namespace),
    shop.run('status'),
    shop.run('rollout status'),
    shop.run('rollout history'),
  ]);
  expect(listing).toMatch(/shop +Ready +Chart +2\.0\.0/);
  expect(status).toMatch(/Source\n +Address +chart web 2\.0\.0 from http.*\n +Version +2\.0\.0/);
  expect(rollout).toContain('revision 2 (2.0.0), Complete');
  expect(history).toMatch(/^1 +1\.0\.0 +Good[^]*^2 +2\.0\.0 +Good/m);

  const missing = await runDiff(shop, specWith('3.0.0'));
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining('3.0.0') });
});

test('render fills in variables and applies overrides, for a Distribution and an Application', async () => {
  const namespace = await newNamespace();
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'a' },
  };
  const overrides = [
    { clusters: on('member-2'), target: { kind: 'ConfigMap' }, patch: { data: { size: 'small' } } },
  ];
  const spec = {
    targets: to('member-2'),
    resource: listOf(configMap({ region: '${slipway.region}' }), role),
    overrides,
  };
  const inline = { ...distributions, key: { namespace: 'slipway-system', name: 'shop' } };
  const application = { environment: 'prod', regions: ['west'], replicas: 3, template: web() };
  const [rendered, refused, placed] = await Promise.all([
    runRender(inline, spec, '--cluster', 'member-2'),
    runRender(inline, spec, '--cluster', 'member-1'),
    runRender(
      { ...applications, key: { namespace, name: 'api' } },
      application,
      '--cluster',
      'member-2',
    ),
  ]);
  expect(parseDocuments(rendered.stdout, 'the output'), rendered.stderr).toEqual([
    role,
    configMap({ region: 'west', size: 'small' }, inline.key),
  ]);
  expect(refused).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('not among the targets (member-2)'),
  });
  expect(parseDocuments(placed.stdout, 'the output'), placed.stderr).toMatchObject([
    { kind: 'Deployment', metadata: { namespace, name: 'api' }, spec: { replicas: 3 } },
  ]);
});

test('what wrap prints arrives through kubectl as it was written', async () => {
  const key = { namespace: await newNamespace(), name: 'wrapped' };
  const data = { Makefile: 'all:\n\tcc\n', hex: '0XFF', yes: 'no', text: '${slipway.region}' };
  const flags = ['-n', key.namespace, '--cluster', 'member-1', '--literal'];
  const wrapped = await slipwayOk(
    'wrap',
    key.name,
    '-f',
    fileWith(configMap(data, { name: key.name })),
    ...flags,
  );
  expect(await kubectl(['apply', '-f', '-'], wrapped)).toMatchObject({ status: 0 });
  await untilStatus(distributions, await hub.get(distributions, key), { phase: 'Ready' });
  expect((await one.get(configMaps, key)).data).toEqual(data);
  expect(await kubectl(['delete', '-f', '-'], wrapped)).toMatchObject({ status: 0 });
});
