// A chart's hooks and tests with real controllers, and the adoption of a release that the real helm made.
import { describe, expect, test } from 'vitest';
import {
  configMaps,
  crds,
  deployments,
  namespaces,
  pods,
  secrets,
} from '../../../src/kube/builtin.ts';
import { toYaml } from '../../../src/kube/yaml.ts';
import { on } from '../../support/delivery/deliveries.ts';
import { to } from '../../support/delivery/distributions.ts';
import { chartFolder, INSTALL, jobs, UPGRADE, useCharts } from '../../support/delivery/ledger.ts';
import { runHelm } from '../../support/sandbox/helm.ts';
import { eventually, folder, members, unique } from '../../support/sandbox/sandbox.ts';
import { chartOf } from '../../support/sources/render.ts';

const { install, distribute, recordHooks, publish } = useCharts();
const member = members['member-1'];
const ADMIN = { namespace: 'slipway-system' };
const READY = { phase: 'Ready' };

const saying = (reason, message) => ({
  conditions: { 'member-1': { reason, message: expect.stringMatching(message) } },
});
const namesOf = async (kind, namespace) =>
  (await member.list(kind, { namespace })).map(({ metadata }) => metadata.name);
const untilLog = (log, expected) => eventually(() => expect(log()).toEqual(expected));

async function helm(namespace, ...args) {
  const kubeconfig = folder.path('members/member-1.kubeconfig');
  const { status, stderr } = await runHelm(kubeconfig, ...args, `--namespace=${namespace}`);
  expect(status, stderr).toBe(0);
}

async function newMemberNamespace() {
  const name = unique('helm');
  await member.create(namespaces, { metadata: { name } });
  return name;
}

describe.concurrent('hooks', () => {
  test("a team's release runs them at install, upgrade and removal, and not for drift", async () => {
    const { log, key, namespace, ...release } = await install();
    const isUpgrade = async () =>
      (await member.get(configMaps, { namespace, name: 'receipt' })).data.isUpgrade;
    await release.until(READY);
    await untilLog(log, INSTALL);
    expect(await isUpgrade()).toBe('false');

    await member.delete(jobs, { namespace, name: 'post-install' });
    await member.delete(deployments, key);
    await untilLog(log, [...INSTALL, 'ledger:1']);

    await release.editHelm({ values: { image: 'ledger:2' } });
    await release.until(READY);
    expect(await isUpgrade()).toBe('true');
    await release.remove();
    await untilLog(log, [...INSTALL, 'ledger:1', ...UPGRADE, 'pre-delete', 'post-delete']);
    await eventually(async () => {
      for (const kind of [jobs, pods, configMaps, deployments]) {
        expect(await namesOf(kind, namespace)).toEqual([]);
      }
    });
  });

  test('one that fails is named with its cause, and a retry runs it again', async () => {
    const { log, ...release } = await install({ values: { exitCodes: { 'post-install': 3 } } });
    const failed = saying('HookFailed', /post-install hook Job \S+ failed: .* exit code 3/);
    await release.until({ phase: 'Stalled', ...failed });
    await release.run('retry');
    await untilLog(log, [...INSTALL, 'post-install']);
    await release.until({ phase: 'Stalled', ...failed });
  });

  test('one that cannot start is named in status, and fails at its timeout', async () => {
    const values = { hookImages: { 'pre-install': 'hook:broken' } };
    const { log, ...release } = await install({ values });
    await release.until(saying('AwaitingHook', /waiting for pre-install hook Job \S+/));
    await release.editHelm({ timeoutSeconds: 3 });
    await release.until(saying('HookFailed', /did not end within 3 seconds/));
    expect(log()).not.toContain('ledger:1');
  });

  test('a failed test stops a rollout at its first stage, which is rolled back with its hooks', async () => {
    const rollout = { stages: [{ name: 'canary', clusters: on('member-1') }, { name: 'rest' }] };
    const targets = to('member-1', 'member-2');
    const { log, ...release } = await install({ test: true }, { rollout, targets });
    await release.until({ ...READY, rollout: { phase: 'Complete' } });
    const secondLog = await recordHooks(release.namespace, members['member-2']);
    const before = secondLog();

    await release.editHelm({ values: { image: 'ledger:2', exitCodes: { test: 1 } } });
    const { status } = await release.until({ rollout: { phase: 'RolledBack' } });
    expect(status.message).toMatch(/test Pod \S+ failed: .*exit code 1/);
    const rollback = ['pre-rollback', 'ledger:1', 'post-rollback'];
    await untilLog(log, [...INSTALL, 'test', ...UPGRADE, 'test', ...rollback]);
    expect(secondLog()).toEqual(before);
  });

  test('a release moves to another Distribution as an upgrade, and no delete hook runs', async () => {
    const { log, key, namespace, ...first } = await install();
    await first.until(READY);
    const { uid } = (await member.get(deployments, key)).metadata;
    const settings = { releaseName: key.name, values: { image: 'ledger:2' } };
    const second = await distribute(settings, {}, { namespace });
    await second.until(saying('NotOwned', /slipway.release.\S+ belongs to/));

    await first.remove();
    await second.until(READY);
    await untilLog(log, [...INSTALL, ...UPGRADE]);
    expect((await member.get(deployments, key)).metadata.uid).toBe(uid);
  });

  test('a failed test shows without a rollout too', async () => {
    const release = await install({ test: true, values: { exitCodes: { test: 1 } } });
    await release.until({ phase: 'NotReady', ...saying('TestFailed', /test Pod \S+ failed/) });
  });
});

test.concurrent(
  'a CRD is there for the first hook, is upgraded, and outlasts its release',
  async () => {
    const [name, targetNamespace] = [unique('gadgets'), unique('helm')];
    const group = `${name}.example.com`;
    const chartWith = (properties) => {
      const schema = { openAPIV3Schema: { type: 'object', properties } };
      const versions = [{ name: 'v1', served: true, storage: true, schema }];
      const names = { kind: 'Gadget', plural: 'gadgets' };
      const annotations = { 'helm.sh/hook': 'pre-install' };
      return {
        'crds/gadget.yaml': toYaml({
          apiVersion: crds.apiVersion,
          kind: crds.kind,
          metadata: { name: `gadgets.${group}` },
          spec: { group, scope: 'Namespaced', names, versions },
        }),
        'templates/hook.yaml': toYaml({
          apiVersion: `${group}/v1`,
          kind: 'Gadget',
          metadata: { name: 'first', annotations },
        }),
      };
    };
    await publish(chartOf(chartWith({}), name));
    const release = await distribute({ chart: name, version: '1.0.0' }, { targetNamespace }, ADMIN);
    await release.until(READY);
    const gadgets = await member.discover({ apiVersion: `${group}/v1`, kind: 'Gadget' });
    expect(await namesOf(gadgets, targetNamespace)).toEqual(['first']);

    const chartFile = toYaml({ apiVersion: 'v2', name, version: '2.0.0' });
    await publish({ ...chartWith({ size: { type: 'integer' } }), 'Chart.yaml': chartFile });
    await release.edit({ source: { helm: { version: '2.0.0' } } });
    await release.until(READY);
    await release.remove();
    const crd = await member.get(crds, { name: `gadgets.${group}` });
    expect(crd.spec.versions[0].schema.openAPIV3Schema.properties).toHaveProperty('size');
    expect(await namesOf(gadgets, targetNamespace)).toEqual([]);
    await member.delete(crds, crd.metadata);
  },
);

describe.concurrent('a release that helm installed', () => {
  test('ran the same hooks in the same order, and is adopted as an upgrade', async () => {
    const targetNamespace = await newMemberNamespace();
    const log = await recordHooks(targetNamespace);
    await helm(targetNamespace, 'install', 'books', chartFolder('ledger'));
    await untilLog(log, INSTALL);

    const settings = { releaseName: 'books', values: { image: 'ledger:2' } };
    const release = await distribute(settings, { targetNamespace }, ADMIN);
    await release.until(saying('NotOwned', /Helm has installed a release books/));
    expect(log()).toEqual(INSTALL);

    await release.edit({ adoptExisting: true });
    await release.until(READY);
    await untilLog(log, [...INSTALL, ...UPGRADE]);
    const receipt = await member.get(configMaps, { namespace: targetNamespace, name: 'receipt' });
    expect(receipt.data).toEqual({ isUpgrade: 'true' });

    // Helm's record outlasts the release, and the note that says so goes with it.
    await release.remove();
    expect(await namesOf(configMaps, targetNamespace)).toEqual(['slipway.release.books']);
    await member.delete(secrets, {
      namespace: targetNamespace,
      name: 'sh.helm.release.v1.books.v1',
    });
    await eventually(async () => expect(await namesOf(configMaps, targetNamespace)).toEqual([]));
  });

  test.for(['at once', 'after a refusal'])(
    "keeps its Pods, its password and Helm's record, when it is adopted %s",
    async (when) => {
      const namespace = await newMemberNamespace();
      await helm(namespace, 'install', 'safe', chartFolder('vault'), '--wait');
      const fetchState = async () => ({
        pods: (await member.list(pods, { namespace })).map(({ metadata }) => metadata.uid),
        template: (await member.get(deployments, { namespace, name: 'safe' })).spec.template,
        secrets: (await member.list(secrets, { namespace })).map(({ data }) => data),
      });
      const before = await fetchState();
      expect([before.pods.length, before.secrets.length]).toEqual([1, 3]);

      const spec = { targetNamespace: namespace, adoptExisting: when === 'at once', rollout: {} };
      const release = await distribute({ chart: 'vault', releaseName: 'safe' }, spec, ADMIN);
      if (!spec.adoptExisting) {
        await release.until(saying('NotOwned', /adoptExisting/));
        await release.edit({ adoptExisting: true });
        await release.run('retry');
      }
      await release.until(READY);
      expect(await fetchState()).toEqual(before);
      const { metadata } = await member.get(deployments, { namespace, name: 'safe' });
      expect(metadata.annotations['slipway.dev/owner']).toBe(release.workflowId);
      expect(metadata.annotations).not.toHaveProperty(['meta.helm.sh/release-name']);
    },
  );
});
