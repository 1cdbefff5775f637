// Takes over from the real CRDs of the Harvester provider v0.10.1, on an API server of its own.
import { expect, test } from 'vitest';
import {
  harvesterClusters,
  harvesterClusterTemplates,
} from '../../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { crdNameOf } from '../../../src/api/kinds.ts';
import { untilServed } from '../../../src/install/installed-crds.ts';
import { webhookConfigurations } from '../../../src/install/leftover-webhooks.ts';
import { crds, namespaces } from '../../../src/kube/builtin.ts';
import { documentsIn, needsReferenceData } from '../../support/reference-data.ts';
import { runHelm, withChart } from '../../support/sandbox/helm.ts';
import { eventually, slipway } from '../../support/sandbox/sandbox.ts';
import { startSpareServer } from '../../support/sandbox/spare-server.ts';

const GROUP = 'infrastructure.cluster.x-k8s.io';
/** Nothing listens here, as when the provider's controller has been stopped. */
const STOPPED = { url: 'https://127.0.0.1:1/' };
const STOPPED_CONVERSION = {
  strategy: 'Webhook',
  webhook: { clientConfig: STOPPED, conversionReviewVersions: ['v1'] },
};
const [validatingWebhooks] = webhookConfigurations;
const machines = { ...harvesterMachines, apiVersion: `${GROUP}/v1beta1` };
const KEY = { namespace: 'default', name: 'cp-0' };

const MACHINE = {
  spec: {
    cpu: 2,
    memory: '4Gi',
    sshUser: 'sles',
    sshKeyPair: 'default/operators',
    networks: ['default/vlan1'],
    volumes: [{ volumeType: 'image', imageName: 'default/sles', volumeSize: '40Gi' }],
    vmNetworkConfig: { ipPoolRefs: ['a'], gateway: '192.0.2.1', subnetMask: '255.255.255.0' },
    firmware: { efi: true, secureBoot: true },
    tpm: { enabled: true },
  },
  status: {
    allocatedIPAddress: '192.0.2.40',
    allocatedPoolRef: 'a',
    failureDomain: 'one',
    conditions: [
      {
        type: 'MachineCreated',
        status: 'True',
        reason: 'MachineCreated',
        message: '',
        lastTransitionTime: '2026-01-01T00:00:00Z',
      },
    ],
  },
};

/** Installs the provider as a later release might: with one more field, and one more stored version. */
async function installProvider(server, labels) {
  const originals = documentsIn('harvester-provider-v0.10.1', (text) =>
    text.includes('kind: CustomResourceDefinition'),
  );
  const { metadata: owner } = await server.create(namespaces, { metadata: { name: 'provider' } });
  const ownerReferences = [
    { apiVersion: 'v1', kind: 'Namespace', name: owner.name, uid: owner.uid },
  ];
  for (const { metadata, spec } of originals.map(({ document }) => document)) {
    const stored = spec.versions.find(({ storage }) => storage);
    if (spec.names.kind === harvesterMachines.kind) {
      const { volumes } = stored.schema.openAPIV3Schema.properties.spec.properties;
      volumes.items.properties.cache = { type: 'string' };
    }
    if (spec.names.kind === harvesterClusterTemplates.kind) {
      spec.versions.push({ ...stored, name: 'v1' });
      stored.storage = false;
    }
    await server.create(crds, { metadata: { ...metadata, labels }, spec });
  }
  await untilServed(server, machines);
  const volumes = [{ ...MACHINE.spec.volumes[0], cache: 'none' }];
  await server.create(machines, { metadata: KEY, spec: { ...MACHINE.spec, volumes } });
  await server.patch(machines, KEY, { status: MACHINE.status }, 'status');

  await server.patch(
    crds,
    { name: crdNameOf(harvesterClusters) },
    { metadata: { ownerReferences }, spec: { conversion: STOPPED_CONVERSION } },
  );
  const rules = [
    {
      apiGroups: [GROUP],
      apiVersions: ['v1beta1'],
      resources: [machines.plural],
      operations: ['UPDATE'],
    },
  ];
  await server.create(validatingWebhooks, {
    metadata: { name: 'provider' },
    webhooks: [
      {
        name: 'machines.provider.example',
        clientConfig: STOPPED,
        rules,
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
}

const installOver = (kubeconfig) =>
  slipway('install', '--kubeconfig', kubeconfig, '--overwrite-foreign-crds');

/** Makes the patches of CRDs that a refusal asks for, and returns how many there were. */
async function patchAsTold(server, stderr) {
  const patches = [...stderr.matchAll(/kubectl patch crd (\S+) --type=merge -p '(.*)'/g)];
  for (const [, name, patch] of patches) await server.patch(crds, { name }, JSON.parse(patch));
  return patches.length;
}

test.for([
  { way: 'slipway install', takeOver: installOver, patchesToMake: 0 },
  {
    way: 'the chart',
    labels: { 'slipway.dev/own': 'true' },
    takeOver: (kubeconfig) =>
      runHelm(
        kubeconfig,
        ...withChart('install', '--create-namespace', '--take-ownership', '--force-conflicts'),
      ),
    patchesToMake: 1,
  },
])(
  '$way names all that is in the way of a takeover and changes nothing, and later loses nothing',
  async ({ labels, takeOver, patchesToMake }, context) => {
    needsReferenceData(context);
    const { server, kubeconfig } = await startSpareServer();
    await installProvider(server, labels);
    const snapshot = async () => ({
      crds: (await server.list(crds)).map(({ metadata, spec }) => [metadata.labels, spec]),
      ownNamespace: await server.get(namespaces, { name: 'slipway-system' }),
    });
    const before = await snapshot();

    const { stderr } = await takeOver(kubeconfig);
    expect(stderr).toContain('kubectl delete validatingwebhookconfiguration provider');
    expect(stderr).toContain(`${crdNameOf(harvesterClusterTemplates)} has stored objects as v1,`);
    expect(stderr).toContain('HarvesterMachine default/cp-0 would lose spec.volumes.cache');
    expect(await snapshot()).toEqual(before);

    expect(await patchAsTold(server, stderr)).toBe(patchesToMake);
    await server.delete(validatingWebhooks, { name: 'provider' });
    await eventually(() => server.patch(machines, KEY, { spec: MACHINE.spec }));
    const templates = { name: crdNameOf(harvesterClusterTemplates) };
    const { versions } = (await server.get(crds, templates)).spec;
    const migrated = versions.map((each) => ({ ...each, storage: each.name === 'v1beta1' }));
    await server.patch(crds, templates, { spec: { versions: migrated } });
    await server.patch(crds, templates, { status: { storedVersions: ['v1beta1'] } }, 'status');

    const second = await takeOver(kubeconfig);
    expect(second.status, second.stderr).toBe(0);
    const { metadata, spec } = await server.get(crds, { name: crdNameOf(harvesterClusters) });
    expect([metadata.ownerReferences, spec.conversion]).toEqual([undefined, { strategy: 'None' }]);
    // Only Slipway's schema has this field, so the object has been written under that schema.
    const status = { ...MACHINE.status, message: 'Taken over' };
    await eventually(async () => {
      await server.patch(harvesterMachines, KEY, { status }, 'status');
      const { spec: kept, status: written } = await server.get(machines, KEY);
      expect([kept, written]).toEqual([MACHINE.spec, status]);
    });
  },
);

test('a machine that only the stopped conversion webhook could read is named, and is kept', async (context) => {
  needsReferenceData(context);
  const { server, kubeconfig } = await startSpareServer();
  const key = { name: crdNameOf(harvesterMachines) };
  const [{ document: crd }] = documentsIn('harvester-provider-v0.10.1', (text) =>
    text.includes(`name: ${key.name}`),
  );
  // Before v0.5.0, the provider stored the older version.
  const versions = crd.spec.versions.map((each) => ({ ...each, storage: !each.storage }));
  await server.create(crds, { ...crd, spec: { ...crd.spec, versions } });
  await untilServed(server, harvesterMachines);
  await server.create(harvesterMachines, { metadata: KEY, spec: MACHINE.spec });
  await server.patch(crds, key, {
    spec: { versions: crd.spec.versions, conversion: STOPPED_CONVERSION },
  });
  await eventually(() => expect(server.get(machines, KEY)).rejects.toThrow('conversion webhook'));

  const { stderr } = await installOver(kubeconfig);
  expect(stderr).toContain(`the objects of CRD ${key.name} cannot be read`);
  expect(await patchAsTold(server, stderr)).toBe(1);
  await eventually(() => server.list(machines));
  const second = await installOver(kubeconfig);
  expect(second.status, second.stderr).toBe(0);
  expect((await server.get(machines, KEY)).spec).toEqual(MACHINE.spec);
});
