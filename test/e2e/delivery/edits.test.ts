// Everyday edits of whole Distributions. fields.test.ts has the cases of single objects.
import { afterAll, describe, expect, test } from 'vitest';
import {
  clusterScoped,
  configMaps,
  deployments,
  namespaced,
  pods,
  services,
  toBase64,
} from '../../../src/kube/builtin.ts';
import {
  createDistribution,
  removeDeliveries,
  runDiff,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { containerOf, job, member, service, workload } from '../../support/delivery/edits.ts';
import { eventually, fetchEvents, unique } from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const READY = { phase: 'Ready' };
const AS_ADMINISTRATOR = { namespace: 'slipway-system' };
const targets = to('member-1');
const jobs = namespaced('batch/v1', 'Job');
const refused = (message) => ({
  phase: 'Stalled',
  conditions: { 'member-1': { message: expect.stringMatching(message) } },
});

async function delivered(resource, spec, options) {
  const delivery = await createDistribution({ resource, targets, ...spec }, options);
  await delivery.until(READY);
  return delivery;
}

const untilEvent = (delivery, reason, message) =>
  eventually(async () =>
    expect(await fetchEvents(delivery)).toContainEqual(
      expect.objectContaining({ reason, message: expect.stringMatching(message) }),
    ),
  );

describe.concurrent('a release', () => {
  test('replaces a finished Job, as the diff said, and changes nothing if one object would be refused', async () => {
    const release = (version, spec) =>
      listOf(
        configMap({ version }),
        job(`work:${version}`, { ttlSecondsAfterFinished: 3600 }),
        workload({ spec, container: { image: `web:${version}` } }),
      );
    const delivery = await delivered(release('1'));
    const versions = async () => [
      (await member.get(configMaps, delivery.key)).data.version,
      containerOf(await member.get(jobs, delivery.key)).image,
      containerOf(await member.get(deployments, delivery.key)).image,
    ];
    await delivery.until({ copies: [{ runs: [expect.stringContaining('Succeeded')] }] });

    await delivery.edit({ resource: release('2', { selector: { matchLabels: { tier: 'b' } } }) });
    await delivery.until(refused(/^spec.selector of Deployment \S+ is immutable/));
    expect(await versions()).toEqual(['1', 'work:1', 'web:1']);

    const resource = release('2', { strategy: { type: 'Recreate' } });
    expect((await runDiff(delivery, { resource, targets })).stdout).toMatch(
      /- +rollingUpdate:.*Job \S+ would be replaced, because spec.template is immutable|Job \S+ would be replaced, because spec.template is immutable.*- +rollingUpdate:/s,
    );
    await delivery.edit({ resource });
    await delivery.until(READY);
    expect(await versions()).toEqual(['2', 'work:2', 'web:2']);
    await untilEvent(delivery, 'Replaced', /Job \S+ on member-1, because spec.template/);
  });

  test('is not refused for what it brings itself, and is checked before its namespace exists', async () => {
    const namespace = unique('brought');
    const group = `${namespace}.example.com`;
    const metadata = { namespace, name: 'robot' };
    const pod = (name) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace, name },
      spec: { serviceAccountName: name, containers: [{ name: 'web', image: 'web:1' }] },
    });
    const account = (name) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { namespace, name },
    });
    const crd = () => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}`, annotations: { 'slipway.dev/prune': 'true' } },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object' } },
          },
        ],
      },
    });
    const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata };
    const first = [account('first'), pod('first'), crd(), widget];

    const invalid = service({ ports: [{ port: 70_000 }] }, metadata);
    const delivery = await createDistribution(
      { resource: listOf(...first, invalid), targets },
      AS_ADMINISTRATOR,
    );
    await delivery.until(refused(/^Service .*70000/));
    expect(await member.get(clusterScoped('v1', 'Namespace'), { name: namespace })).toBeUndefined();

    await delivery.edit({ resource: listOf(...first) });
    await delivery.until(READY);
    await delivery.edit({ resource: listOf(...first, account('second'), pod('second')) });
    await delivery.until(READY);
    expect(await member.list(pods, { namespace })).toHaveLength(2);
  });

  test('gives a node port to a renamed Service or to a sibling, but never takes one that is to stay', async () => {
    const exposed = (name, nodePort, more, annotations) =>
      service(
        { type: 'NodePort', ports: [{ port: 80, nodePort }], ...more },
        { name, annotations },
      );
    const kept = exposed('kept', 30033, {}, { 'slipway.dev/prune': 'false' });
    const delivery = await delivered(listOf(exposed('old', 30031), exposed('other', 30032), kept));
    const ports = async () =>
      (await member.list(services, { namespace: delivery.key.namespace })).map(
        ({ metadata, spec }) => `${metadata.name} ${spec.ports[0].nodePort}`,
      );
    const before = await ports();

    for (const [successor, message] of [
      [exposed('new', 30033), /already allocated/],
      [exposed('new', 30031, { sessionAffinity: 'Sticky' }), /Sticky/],
    ]) {
      await delivery.edit({ resource: listOf(successor, exposed('other', 30032)) });
      await delivery.until(refused(message));
      expect(await ports()).toEqual(before);
    }

    const resource = listOf(
      exposed('new', 30031),
      exposed('heir', 30032),
      exposed('other', 30034),
      kept,
    );
    expect(await runDiff(delivery, { resource, targets })).toMatchObject({ status: 1 });
    await delivery.edit({ resource });
    await delivery.until(READY);
    expect(await ports()).toEqual(['heir 30032', 'kept 30033', 'new 30031', 'other 30034']);
    await untilEvent(delivery, 'Removed', /Service \S+\/old/);
    await member.delete(services, { ...delivery.key, name: 'kept' });
  });

  test('gives a health check port to a renamed Service, and makes way for none in vain', async () => {
    const named = (name, spec) => service({ ports: [{ port: 80 }], ...spec }, { name });
    const edge = (name, healthCheckNodePort) =>
      named(name, { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort });
    const other = edge('other', 30036);
    const delivery = await delivered(listOf(edge('old', 30035), other));
    const specOf = async (name) => (await member.get(services, { ...delivery.key, name }))?.spec;
    const { ports } = await specOf('other');

    for (const [items, message] of [
      [[edge('other', 30035)], /healthCheckNodePort.* is immutable/],
      [[named('first'), named('heir', { type: 'NodePort', ports }), other], /already allocated/],
    ]) {
      await delivery.edit({ resource: listOf(...items) });
      await delivery.until(refused(message));
      expect(await specOf('old')).toBeDefined();
      expect(await specOf('first')).toBeUndefined();
    }

    await delivery.edit({ resource: listOf(edge('new', 30035), other) });
    await delivery.until(READY);
    expect(await specOf('new')).toMatchObject({ healthCheckNodePort: 30035 });
  });
});

test("a team's hand edit that blocks the repair is cleared, and an Event names it", async () => {
  const delivery = await delivered(
    workload({ container: { resources: { limits: { memory: '128Mi' } } } }),
  );
  const resources = { limits: { memory: '1Gi' }, requests: { memory: '512Mi' } };
  await member.patchIf(deployments, delivery.key, [
    { op: 'replace', path: '/spec/template/spec/containers/0/resources', value: resources },
  ]);
  await untilEvent(
    delivery,
    'FieldsCleared',
    /^Removed \S+resources.requests.memory from Deployment/,
  );
  expect(containerOf(await member.get(deployments, delivery.key)).resources).toEqual({
    limits: { memory: '128Mi' },
  });
});

describe.concurrent.each(['Repair', 'Report'])('with driftPolicy %s', (driftPolicy) => {
  test('an injected caBundle, an ignored field and a new size are no drift, and outlast an edit', async () => {
    const name = unique('injected');
    const key = { namespace: 'default', name };
    const hooks = clusterScoped(
      'admissionregistration.k8s.io/v1',
      'ValidatingWebhookConfiguration',
    );
    // It has no rules, so nothing calls it.
    const webhooks = (caBundle, timeoutSeconds) => [
      {
        name: 'none.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds,
        clientConfig: { url: 'https://127.0.0.1:1/', caBundle },
      },
    ];
    const release = (version, replicas) =>
      listOf(
        {
          apiVersion: hooks.apiVersion,
          kind: hooks.kind,
          metadata: { name },
          webhooks: webhooks('Cg==', version),
        },
        configMap({ tuned: 'default', version: String(version) }, key),
        workload({ metadata: key, spec: { replicas, paused: true } }),
      );
    const ignoreFields = [{ target: { kind: 'ConfigMap' }, paths: ['/data/tuned'] }];
    const delivery = await delivered(
      release(1, 4),
      { driftPolicy, ignoreFields },
      AS_ADMINISTRATOR,
    );
    await delivery.edit({ resource: release(1) });
    await delivery.until(READY);
    expect((await member.get(deployments, key)).spec.replicas).toBe(4);

    const [{ observed }] = (await delivery.read()).status.copies;
    const authority = toBase64('-----BEGIN CERTIFICATE-----');
    await member.patch(hooks, { name }, { webhooks: webhooks(authority, 1) });
    await member.patch(configMaps, key, { data: { tuned: 'by hand' } });
    await member.patch(deployments, key, { spec: { replicas: 6 } }, 'scale');
    await delivery.until({
      ...READY,
      copies: [{ observed: expect.not.stringContaining(observed) }],
    });

    await delivery.edit({ resource: release(2) });
    await delivery.until(READY);
    expect(await member.get(hooks, { name })).toMatchObject({ webhooks: webhooks(authority, 2) });
    expect((await member.get(configMaps, key)).data).toEqual({ tuned: 'by hand', version: '2' });
    expect((await member.get(deployments, key)).spec.replicas).toBe(6);
    expect((await fetchEvents(delivery)).map(({ reason }) => reason).join()).not.toContain('Drift');
  });
});
