import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { clusterRoleBindings, crds, deployments, secrets } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { deleteDistribution } from '../../support/delivery/distributions.ts';
import { projectPath } from '../../support/programs.ts';
import { INVALID_MANIFESTS, MINIMAL_MANIFESTS } from '../../support/sample-manifests.ts';
import {
  eventually,
  folder,
  hub,
  kubectl,
  members,
  newNamespace,
  findAdmissionError,
  slipway,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';

describe('the hub', () => {
  test.each(INVALID_MANIFESTS)('refuses an invalid $0.kind with "$1"', async (manifest, cause) => {
    expect((await findAdmissionError(manifest))?.replaceAll('\\"', '"')).toContain(cause);
  });

  test.each(MINIMAL_MANIFESTS)('accepts a minimal $kind', async (manifest) => {
    expect(await findAdmissionError(manifest)).toBeUndefined();
  });

  test('accepts every example', async () => {
    expect(
      await kubectl(['apply', '--dry-run=server', '-f', projectPath('examples')]),
    ).toMatchObject({ status: 0, stderr: '' });
  });
});

test('the example Distributions become Ready on a sandbox', async () => {
  for (const file of readdirSync(projectPath('examples')).filter((name) =>
    name.startsWith('distribution'),
  )) {
    const [example] = parseDocuments(readFileSync(projectPath(`examples/${file}`), 'utf8'), file);
    // These name hosts outside the sandbox. The demo delivers the chart from loopback.
    if (example.spec.source) continue;
    const applied = await hub.applyManifest(example);
    await untilStatus(distributions, applied, { phase: 'Ready' });
    await deleteDistribution(applied);
  }
});

test('the example of dependencies is applied and deleted as one file', async () => {
  const file = ['-n', 'default', '-f', projectPath('examples/dependencies.yaml')];
  const names = ['storefront', 'cache'];
  const copies = () =>
    Promise.all(
      names.map((name) => members['member-1'].get(deployments, { namespace: 'default', name })),
    );
  const label = (env) =>
    hub.patch(clusters, { name: 'member-1' }, { metadata: { labels: { env } } });
  await label('prod');
  onTestFinished(() => label(null));
  await kubectl(['apply', ...file]);
  const metadata = { namespace: 'default', name: 'storefront' };
  await untilStatus(
    distributions,
    { metadata },
    { phase: 'Ready', message: 'Delivered to 1 cluster' },
  );
  expect(await copies()).toMatchObject(names.map((name) => ({ metadata: { name } })));
  await kubectl(['delete', ...file]);
  expect(await copies()).toEqual([undefined, undefined]);
});

test("slipway install can be repeated, and takes over another product's API group only on request", async () => {
  const other = members['member-2'];
  const install = (...flags) =>
    slipway('install', '--kubeconfig', folder.path('members/member-2.kubeconfig'), ...flags);
  const theirs = await other.applyManifest({
    ...crdOf(clusters),
    metadata: { name: 'clusters.rocket.hextech.io' },
  });
  onTestFinished(async () => {
    for (const { metadata } of await other.list(crds, {
      labelSelector: 'app.kubernetes.io/managed-by=slipway',
    })) {
      await other.delete(crds, metadata);
    }
  });

  expect(await install()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Did not install rocket.hextech.io'),
  });
  expect((await other.get(crds, theirs.metadata)).metadata.labels).toBeUndefined();
  expect(await other.discover(distributions)).toBeUndefined();
  expect(await other.discover(clusterClaims)).toBeDefined();

  expect(await install('--overwrite-foreign-crds')).toMatchObject({ status: 0, stderr: '' });
  expect(await other.discover(distributions)).toBeDefined();

  const mayReadSecrets = async () => {
    const user = 'system:serviceaccount:slipway-system:slipway';
    const body = {
      spec: {
        user,
        resourceAttributes: { namespace: 'default', verb: 'get', resource: 'secrets' },
      },
    };
    return (
      await other.send({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body,
      })
    ).status.allowed;
  };
  expect(await mayReadSecrets(), "a team's Secrets are read only on request").toBe(false);
  onTestFinished(() => other.delete(clusterRoleBindings, { name: 'slipway-cluster-api' }));
  await install('--cluster-api');
  await eventually(async () => expect(await mayReadSecrets()).toBe(true));
});

test("Slipway's ServiceAccount cannot change a team's Secrets", async () => {
  const own = KubeClient.to(
    parseStoredKubeconfig(folder.read('state/slipway.kubeconfig'), 'the sandbox'),
  );
  const metadata = { namespace: await newNamespace(), name: 'theirs-kubeconfig' };
  await hub.create(secrets, { metadata });
  const attempts = [
    () => own.patch(secrets, metadata, {}),
    () => own.patch(secrets, metadata, { metadata: { labels: { 'slipway.dev/cluster-id': 'x' } } }),
    () => own.delete(secrets, metadata),
    () => own.create(secrets, { metadata: { ...metadata, name: 'other' } }),
    () => own.patch(cloudAccounts, { name: 'aws' }, {}),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 403 });
});
