// Every address here stands for one outside, yet leads to this file's own listeners, so that a
// broken guard would reach nothing else.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { configMaps, nodes, pods, services, toBase64 } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { controllersOf, startControlPlane } from '../../../src/sandbox/clusters/control-plane.ts';
import { KUBELET_ADDRESS_TYPE } from '../../../src/sandbox/confinement/settings.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import {
  eventually,
  folder,
  hub,
  processes,
  unique,
  untilGone,
} from '../../support/sandbox/sandbox.ts';

const ELSEWHERE = '127.0.0.2';
const namespace = 'default';
// An APIService that does not answer would hold up the namespace controller of a shared member.
const name = unique('confined');
const listeners = [];
let server;
let connections = 0;

async function newPort() {
  const port = await freePort();
  for (const host of [ELSEWHERE, '127.0.0.1']) {
    const listener = createServer((socket) => (connections++, socket.destroy()));
    listeners.push(listener);
    await once(listener.listen(port, host), 'listening');
  }
  return port;
}

/** Repeats `call` until the egress proxy has received a request for `endpoint` and refused it. */
const untilRefused = (endpoint, call = async () => undefined) =>
  eventually(async () => {
    await call().catch(() => undefined);
    expect(processes.log('egress').split('\n')).toContain(`refused ${endpoint}`);
  });

beforeAll(async () => {
  server = KubeClient.to(
    await startControlPlane(folder, name, { runsWorkloads: false, serviceCIDR: '127.0.0.0/24' }),
  );
  const specs = {
    direct: { clusterIP: ELSEWHERE, ports: [{ port: 443 }] },
    alias: { type: 'ExternalName', externalName: 'localhost' },
  };
  for (const [service, spec] of Object.entries(specs)) {
    await eventually(() =>
      server.apply(services, { metadata: { namespace, name: service }, spec }),
    );
  }
});

afterEach(() => expect(connections, 'connections that got past the guards').toBe(0));

afterAll(async () => {
  server.close();
  for (const listener of listeners) listener.close();
  for (const each of [controllersOf(name), name]) await processes.kill(each);
});

const byService = (service) => (port) => ({
  clientConfig: { service: { namespace, name: service, port } },
  endpoint: `${service}.${namespace}.svc:${port}`,
});
const byUrl = (host) => (port) => ({
  clientConfig: { url: `https://${host}:${port}/` },
  endpoint: `${host}:${port}`,
});
const WEBHOOKS = [
  ['a Service', byService('direct')],
  ['an ExternalName Service', byService('alias')],
  ['a URL with an address', byUrl(ELSEWHERE)],
  ['a URL with a name', byUrl('localhost')],
];

test.each(WEBHOOKS)('the call to an admission webhook at %s is refused', async (_, webhookAt) => {
  const { clientConfig, endpoint } = webhookAt(await newPort());
  const labels = { webhook: unique('hook') };
  await server.applyManifest({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: labels.webhook },
    webhooks: [
      {
        name: 'check.example.com',
        clientConfig,
        objectSelector: { matchLabels: labels },
        rules: [
          { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['*'] },
        ],
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  const create = () =>
    server.create(configMaps, { metadata: { namespace, name: unique('map'), labels } });

  await untilRefused(endpoint, create);
  await expect(create()).rejects.toThrow('Refused By The Sandbox');
});

test.concurrent.each(WEBHOOKS)(
  'the call to a conversion webhook at %s is refused',
  async (_, webhookAt) => {
    const { clientConfig, endpoint } = webhookAt(await newPort());
    const group = `${unique('group')}.example.com`;
    await server.applyManifest({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        scope: 'Cluster',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: ['v1', 'v2'].map((version) => ({
          name: version,
          served: true,
          storage: version === 'v1',
          schema: { openAPIV3Schema: { type: 'object' } },
        })),
        conversion: {
          strategy: 'Webhook',
          webhook: { clientConfig, conversionReviewVersions: ['v1'] },
        },
      },
    });
    const widgets = { apiVersion: `${group}/v2`, kind: 'Widget', plural: 'widgets' };

    await untilRefused(endpoint, () => server.create(widgets, { metadata: { name: 'one' } }));
  },
);

test("an APIService's availability check is refused, with the ExternalName unresolved", async () => {
  const port = await newPort();
  await server.applyManifest({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1.extension.example.com' },
    spec: {
      group: 'extension.example.com',
      version: 'v1',
      service: { namespace, name: 'alias', port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });

  await untilRefused(`localhost:${port}`);
});

async function addNodeAt(type, address, port) {
  const { metadata } = await server.create(nodes, {
    metadata: { name: unique('node') },
    status: {
      addresses: [{ type, address }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
    },
  });
  return metadata.name;
}

test('the call to a kubelet is refused', async () => {
  const port = await newPort();
  const nodeName = await addNodeAt(KUBELET_ADDRESS_TYPE, ELSEWHERE, port);
  await eventually(() =>
    server.create(pods, {
      metadata: { namespace, name: 'web' },
      spec: { nodeName, containers: [{ name: 'web', image: 'example.invalid/web:1' }] },
    }),
  );

  await untilRefused(`${ELSEWHERE}:${port}`, () =>
    server.text(`/api/v1/namespaces/${namespace}/pods/web/log`),
  );
});

test("the node proxy does not resolve a Node's host name", async () => {
  const node = await addNodeAt('Hostname', 'localhost', await newPort());

  await expect(server.text(`/api/v1/nodes/${node}/proxy/healthz`)).rejects.toThrow(
    'no preferred addresses found',
  );
});

test('the watcher does not dial a Cluster that is elsewhere, and says why', async () => {
  const metadata = { name: unique('elsewhere') };
  const apiServer = `https://${ELSEWHERE}:${await newPort()}`;
  await hub.create(clusters, { metadata, spec: { apiServer, token: toBase64('token') } });
  onTestFinished(async () => {
    await hub.delete(clusters, metadata);
    await untilGone(hub, clusters, metadata);
  });

  await eventually(async () =>
    expect((await hub.get(clusters, metadata)).status?.probeError).toContain(
      `the sandbox connects only to 127.0.0.1, and refused ${ELSEWHERE}`,
    ),
  );
});

test('a Node process of the sandbox resolves no name, whichever client it uses', async () => {
  const port = await newPort();
  const script = `
    const lookup = () => console.log('resolved');
    const report = (client) => (error) => console.log(client, (error.cause ?? error).message);
    const named = { host: 'elsewhere.invalid', port: ${port}, lookup };
    require('node:net').connect(named).on('error', report('net'));
    require('node:tls').connect(named).on('error', report('tls'));
    require('node:https').get(named).on('error', report('https'));
    new (require('node:net').Socket)().connect(${port}, '${ELSEWHERE}').on('error', report('socket'));
    fetch('http://${ELSEWHERE}:${port}').catch(report('fetch'));`;
  const client = unique('client');
  await processes.start(client, { command: process.execPath, args: ['--eval', script] });

  await eventually(() => expect(processes.isRunning(client)).toBe(false));
  const refused = 'the sandbox connects only to 127.0.0.1, and refused';
  expect(processes.log(client).trim().split('\n').toSorted()).toEqual([
    `fetch ${refused} ${ELSEWHERE}`,
    `https ${refused} elsewhere.invalid`,
    `net ${refused} elsewhere.invalid`,
    `socket ${refused} ${ELSEWHERE}`,
    `tls ${refused} elsewhere.invalid`,
  ]);
});

test('Temporal runs with its version check off', () => {
  const environment = readFileSync(`/proc/${processes.pids.temporal}/environ`, 'utf8');

  expect(environment.split('\0')).toContain('TEMPORAL_VERSION_CHECK_DISABLED=true');
});
