// Real Helm, on an API server of its own where no pod runs. Each test builds on the one before.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { infrastructures } from '../../../src/api/infrastructure.ts';
import { crdNameOf } from '../../../src/api/kinds.ts';
import { identities, tenants } from '../../../src/api/liqo.ts';
import { fetchCurrentBuild } from '../../../src/install/build-record.ts';
import { install } from '../../../src/install/install.ts';
import { fetchCrdOwner } from '../../../src/install/installed-crds.ts';
import { clusterScoped, crds, deployments } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { controllersOf, startControlPlane } from '../../../src/sandbox/clusters/control-plane.ts';
import { runHelm, withChart } from '../../support/sandbox/helm.ts';
import { eventually, folder, processes, unique, untilGone } from '../../support/sandbox/sandbox.ts';

const TAKE_OVER = ['--take-ownership', '--force-conflicts'];
const clusterRoles = clusterScoped('rbac.authorization.k8s.io/v1', 'ClusterRole');
const name = unique('charted');
const theirs = new Map();
let server, kubeconfig;

const crdKeyOf = (kind) => ({ name: crdNameOf(kind) });

async function helm(...args) {
  const { status, stdout, stderr } = await runHelm(kubeconfig, ...args);
  expect(status, stderr).toBe(0);
  return stdout;
}

async function installTheirs(kind) {
  const schema = { openAPIV3Schema: { type: 'object', description: "Another product's" } };
  const crd = await server.create(crds, {
    metadata: crdKeyOf(kind),
    spec: {
      group: groupOf(kind),
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind: kind.kind, plural: kind.plural },
      versions: [{ name: kind.apiVersion.split('/')[1], served: true, storage: true, schema }],
    },
  });
  theirs.set(kind, crd);
}

async function expectTheirsUntouched() {
  for (const [kind, { metadata, spec }] of theirs) {
    const live = await server.get(crds, crdKeyOf(kind));
    expect(live, metadata.name).toMatchObject({ metadata: { uid: metadata.uid }, spec });
    expect([live.metadata.labels, live.metadata.deletionTimestamp]).toEqual([undefined, undefined]);
  }
}

/** The build that the hub records, once it is the one that every pod is told it is. */
async function agreedBuild() {
  const build = await fetchCurrentBuild(server);
  const running = await server.list(deployments, { namespace: 'slipway-system' });
  expect(running).toHaveLength(2);
  for (const { spec } of running) {
    expect(spec.template.spec.containers[0].env).toContainEqual({
      name: 'SLIPWAY_BUILD',
      value: build,
    });
  }
  return build;
}

describe('the Helm chart', () => {
  beforeAll(async () => {
    const endpoint = await startControlPlane(folder, name, { runsWorkloads: false });
    server = KubeClient.to(endpoint);
    kubeconfig = folder.write(`state/${name}.kubeconfig`, renderKubeconfig(name, endpoint));
    for (const kind of [tenants, harvesterMachines, infrastructures]) await installTheirs(kind);
  });

  afterAll(async () => {
    server.close();
    for (const each of [controllersOf(name), name]) await processes.kill(each);
  });

  test('takes over what "slipway install" made, and leaves the groups of other products alone', async () => {
    await install(server);
    const before = await server.get(crds, crdKeyOf(clusters));
    expect(await helm(...withChart('install', ...TAKE_OVER))).toContain(
      'Left authentication.liqo.io to another product',
    );
    await expectTheirsUntouched();
    expect(await fetchCrdOwner(server, identities)).toBeUndefined();
    expect(await server.get(clusterRoles, { name: 'slipway-infrastructure' })).toBeUndefined();
    expect((await server.get(crds, crdKeyOf(clusters))).metadata).toMatchObject({
      uid: before.metadata.uid,
      annotations: { 'meta.helm.sh/release-name': 'slipway' },
    });
  });

  test('records the build of each image, and a rollback records the previous build', async () => {
    const first = await agreedBuild();
    await helm(...withChart('upgrade', '--set=image.tag=next', ...TAKE_OVER));
    expect(await agreedBuild()).not.toBe(first);
    await helm('rollback', 'slipway');
    expect(await agreedBuild()).toBe(first);
    await expectTheirsUntouched();
  });

  test("cannot overwrite another product's CRD, even if it was rendered without reading the hub", async () => {
    const blind = parseDocuments(
      await helm(...withChart('template', '--kube-version=1.34.3')),
      'the chart',
    );
    const ours = blind.find(({ metadata }) => metadata.name === crdNameOf(tenants));
    await eventually(() =>
      expect(server.apply(crds, ours, { dryRun: true })).rejects.toThrow(
        'add authentication.liqo.io to skipGroups',
      ),
    );
  });

  test('makes the pods of one Temporal namespace stand down when it is given another', async () => {
    const first = await agreedBuild();
    await helm(...withChart('upgrade', '--set=temporal.namespace=other'));
    expect(await agreedBuild()).not.toBe(first);
  });

  test('does not leave its Temporal server because the address was forgotten', async () => {
    await expect(helm(...withChart('upgrade', '--set=temporal.address='))).rejects.toThrow(
      'this hub uses the Temporal server at temporal.invalid:7233',
    );
  });

  test('leaves other products\' CRDs out of "helm template --dry-run=server"', async () => {
    const rendered = await helm(...withChart('template', '--dry-run=server', '--take-ownership'));
    const names = parseDocuments(rendered, 'the chart').map(({ metadata }) => metadata.name);
    expect([clusters, tenants].map((kind) => names.includes(crdNameOf(kind)))).toEqual([
      true,
      false,
    ]);
  });

  test('creates rocket-system only where it is missing, and never deletes it', async () => {
    const namespacesIn = async (...flags) =>
      parseDocuments(await helm(...withChart('template', ...flags)), 'the chart').filter(
        ({ kind }) => kind === 'Namespace',
      );
    expect(await namespacesIn('--dry-run=server', '--take-ownership')).toEqual([]);
    expect(await namespacesIn('--kube-version=1.34.3')).toMatchObject([
      { metadata: { name: 'rocket-system', annotations: { 'helm.sh/resource-policy': 'keep' } } },
    ]);
  });

  test('does not delete a CRD that another product has put in the place of its own', async () => {
    await server.delete(crds, crdKeyOf(clusters));
    await untilGone(server, crds, crdKeyOf(clusters));
    await installTheirs(clusters);
    expect((await runHelm(kubeconfig, ...withChart('upgrade'))).stderr).toContain(
      `kubectl annotate crd ${crdNameOf(clusters)} helm.sh/resource-policy=keep`,
    );
    await server.patch(crds, crdKeyOf(clusters), {
      metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } },
    });
    await helm(...withChart('upgrade'));
    await expectTheirsUntouched();
  });

  test('takes a group over once a person has labelled its CRDs', async () => {
    await server.patch(crds, crdKeyOf(tenants), {
      metadata: { labels: { 'slipway.dev/own': 'true' } },
    });
    theirs.delete(tenants);
    await helm(...withChart('upgrade', ...TAKE_OVER));
    const { spec } = await server.get(crds, crdKeyOf(tenants));
    expect(spec.versions[0].schema.openAPIV3Schema.properties).toHaveProperty('spec');
    expect(await fetchCrdOwner(server, identities)).toBe('slipway');
    await expectTheirsUntouched();
  });
});
