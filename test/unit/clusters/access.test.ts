import { describe, expect, test } from 'vitest';
import { bindCredentials } from '../../../activities/clusters/provisioning/bindings.ts';
import {
  readKubeconfigs,
  readOwnerKubeconfig,
  refreshKubeconfigs,
  userOf,
} from '../../../activities/clusters/provisioning/kubeconfigs.ts';
import { chooseUser } from '../../../src/clusters/access/identities.ts';
import { accessTasksOf, requestedRotationOf } from '../../../src/clusters/access/requests.ts';
import { merged } from '../../../src/common/json.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { AccessDetector } from '../../../workers/watcher/access-detector.ts';

const owner = (serial) => `slipway:owner:${serial}`;

test.for([
  ['is kept', [owner(5)], owner(5), false, 5],
  ['is new after a request', [owner(5)], owner(5), true, 100],
  ['is new for a request in the same second', [owner(100)], owner(100), true, 101],
  ['is new after its binding was deleted', [], owner(5), false, 100],
  ["is new in place of release 0.3.0's", [], 'kubernetes-admin', false, 100],
  ['follows the cluster if the hub is from a backup', [owner(7)], owner(5), false, 7],
  ['is new if the cluster is from a backup', [owner(5)], owner(7), false, 100],
  ['is never one that someone else bound', ['mallory', 'slipway:hub:9'], undefined, false, 100],
])("the owner's user %s", ([, boundUsers, storedUser, isRotationDue, serial]) => {
  const state = { boundUsers, storedUser, isRotationDue, now: 100_000 };
  expect(chooseUser('owner', state)).toBe(owner(serial));
});

const BUILT = {
  metadata: {
    namespace: 'team',
    name: 'dev',
    uid: 'a',
    annotations: { 'slipway.dev/built-at': '2026-01-01T00:00:00Z' },
  },
  spec: { id: 'id' },
  status: { observedUID: 'a', endpoint: 'api.example:6443', credentials: { owner: {}, hub: {} } },
};
const annotated = (annotations, status = {}) =>
  merged(BUILT, { metadata: { annotations }, status });

describe('requests', () => {
  const ROTATE = { 'slipway.dev/rotate-owner': '1' };
  const ASK = { 'kubeconfig.slipway.dev/a': 'key' };
  const PAUSE = { 'slipway.dev/paused': 'true' };
  const rotation = requestedRotationOf(annotated(ROTATE), 'owner');

  test.for([
    ['nothing is asked', BUILT, []],
    ['a rotation is asked', annotated(ROTATE), ['rotateCredentials']],
    ['it is done', annotated(ROTATE, { credentials: { owner: { rotation } } }), []],
    ['the cluster is paused', annotated({ ...ROTATE, ...ASK, ...PAUSE }), ['sendKubeconfig']],
    ['release 0.3.0 built it', { ...BUILT, status: { observedUID: 'a' } }, ['rotateCredentials']],
    ['it is being restored', { ...annotated(ROTATE), status: { observedUID: 'b' } }, []],
  ])('the workflows to start when %s', ([, cluster, workflows]) => {
    expect(accessTasksOf(cluster).map(({ workflow }) => workflow)).toEqual(workflows);
  });

  test('each starts one workflow, however often the cluster changes', () => {
    const started = [];
    const detector = new AccessDetector({ add: (_key, job) => void job() }, (task) =>
      started.push(task.workflow),
    );
    detector.onChange(undefined, annotated(ASK));
    detector.onChange(annotated(ASK), annotated({ ...ASK, ...ROTATE }));
    detector.onChange(annotated(ROTATE), annotated(ROTATE, { credentials: { error: 'down' } }));
    expect(started).toEqual(['sendKubeconfig', 'rotateCredentials']);
  });
});

describe('a rotation', async () => {
  const ca = await createAuthority('kubernetes');

  /** One store for the hub and the cluster, whose worker dies after `writesLeft` more writes. */
  function newServers() {
    const objects = new Map([
      ['id-ca', { metadata: {}, data: secretData({ 'tls.crt': ca.cert, 'tls.key': ca.key }) }],
    ]);
    const write = async (object) => {
      if (servers.writesLeft-- <= 0) throw new Error('crashed');
      const { roleRef } = objects.get(object.metadata.name) ?? object;
      if (roleRef?.name !== object.roleRef?.name) throw new Error('cannot change roleRef');
      const stored = { ...object, metadata: { ...object.metadata, resourceVersion: '2' } };
      objects.set(object.metadata.name, stored);
      return stored;
    };
    const servers = {
      writesLeft: Infinity,
      get: async (_kind, { name }) => objects.get(name),
      create: (_kind, object) => write(object),
      apply: (_kind, object) => write(object),
      patch: (_kind, _key, object) => write(object),
      delete: async (_kind, { name }) => objects.delete(name),
      lose: (name) => objects.delete(name),
      bound: (holder) => objects.get(`slipway:${holder}`).subjects.map(({ name }) => name),
    };
    return servers;
  }

  async function newCluster() {
    const hub = newServers();
    await refreshKubeconfigs({ hub, cluster: BUILT, account: { spec: {} } });
    return hub;
  }

  test.for([0, 1, 2])(
    'that crashes after %i writes leaves the hub in, and the next one shuts the old credential out',
    async (writes) => {
      const hub = await newCluster();
      await bindCredentials({ hub, cluster: BUILT }, hub);
      const onHub = { hub, cluster: annotated({ 'slipway.dev/rotate-hub': '1' }) };
      const fetchUser = async () => userOf((await readKubeconfigs(onHub)).endpoints.hub);
      const old = await fetchUser();

      hub.writesLeft = writes;
      await expect(bindCredentials(onHub, hub)).rejects.toThrow('crashed');
      expect(hub.bound('hub')).toContain(await fetchUser());

      hub.writesLeft = Infinity;
      await bindCredentials(onHub, hub);
      expect(hub.bound('hub')).toEqual([await fetchUser()]);
      expect(await fetchUser()).not.toBe(old);

      hub.writesLeft = 0;
      await bindCredentials(onHub, hub);
    },
  );

  test.for(['owner', 'hub'])(
    "replaces the %s's binding and user if the binding was recreated with another role",
    async (holder) => {
      const hub = await newCluster();
      const onHub = { hub, cluster: BUILT };
      await bindCredentials(onHub, hub);
      const fetchBinding = () => hub.get(undefined, { name: `slipway:${holder}` });
      const [demoted] = hub.bound(holder);
      (await fetchBinding()).roleRef = { name: 'view' };

      await bindCredentials(onHub, hub);
      const user = userOf((await readKubeconfigs(onHub)).endpoints[holder]);
      expect((await fetchBinding()).roleRef.name).toBe('cluster-admin');
      expect(hub.bound(holder)).toEqual([user]);
      expect(user).not.toBe(demoted);
    },
  );

  test("binds the hub although the owner's binding is refused", async () => {
    const hub = await newCluster();
    const onHub = { hub, cluster: BUILT };
    const apply = (kind, object) =>
      object.metadata.name === 'slipway:owner'
        ? Promise.reject(new Error('denied'))
        : hub.apply(kind, object);
    await expect(bindCredentials(onHub, { ...hub, apply })).rejects.toThrow('denied');
    expect(hub.bound('hub')).toEqual([userOf((await readKubeconfigs(onHub)).endpoints.hub)]);
  });

  test('is not repeated by a hub that has lost its kubeconfigs', async () => {
    const hub = await newCluster();
    const onHub = { hub, cluster: annotated({ 'slipway.dev/rotate-owner': '1' }) };
    await bindCredentials(onHub, hub);
    const before = hub.bound('owner');
    hub.lose('id-kubeconfig');
    await refreshKubeconfigs({ ...onHub, account: { spec: {} } });
    await bindCredentials(onHub, hub);
    expect(hub.bound('owner')).toEqual(before);
    expect([userOf((await readKubeconfigs(onHub)).endpoints.owner)]).toEqual(before);
  });

  test("never falls back on the hub's kubeconfig for an owner who has none", async () => {
    expect(await readOwnerKubeconfig({ hub: await newCluster(), cluster: BUILT })).toBeUndefined();
  });
});
