// What earlier releases stored, on an API server that has today's CRDs and that no Slipway watches.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { kinds } from '../../../src/api/kinds.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { untilServed } from '../../../src/install/installed-crds.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { lastReportOf } from '../../../src/runtime/status.ts';
import { controllersOf, startControlPlane } from '../../../src/sandbox/clusters/control-plane.ts';
import { folder, processes, unique } from '../../support/sandbox/sandbox.ts';
import { storedObjects } from '../../support/stored-objects.ts';

const stored = storedObjects();
const name = unique('archive');
let server;

beforeAll(async () => {
  server = KubeClient.to(await startControlPlane(folder, name, { runsWorkloads: false }));
  for (const kind of kinds) await server.applyManifest(crdOf(kind));
  for (const kind of kinds) await untilServed(server, kind);
});

afterAll(async () => {
  server.close();
  for (const each of [controllersOf(name), name]) await processes.kill(each);
});

/** Release 0.3.0 had no Approvals, no Repositories and no autoscaler. */
const releasedKinds = kinds.filter(
  ({ kind, isInternal }) => !isInternal && !['Approval', 'Repository'].includes(kind),
);

test.each(releasedKinds)('every stored $kind loads whole', async (kind) => {
  const objects = stored.filter((object) => object.kind === kind.kind);
  expect(objects).not.toEqual([]);
  for (const { metadata, spec, status } of objects) {
    const { namespace, labels, annotations } = metadata;
    if (namespace) await server.apply(namespaces, { metadata: { name: namespace } });
    let loaded = await server.create(kind, {
      metadata: { name: metadata.name, namespace, labels, annotations },
      spec,
      status,
    });
    if (status && !loaded.status) {
      loaded = await server.replace(kind, { ...loaded, status }, 'status');
    }
    await server.delete(kind, loaded.metadata);

    expect({ spec: loaded.spec, status: loaded.status }, metadata.name).toEqual({ spec, status });
    if (status?.workflowId) expect(lastReportOf(lifecycles[kind.kind], loaded)).toBeDefined();
  }
});
