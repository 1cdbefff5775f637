// What one write does on a real API server. `deliver` also holds the preflight and the preview to the outcome.
import { describe, expect, test } from 'vitest';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { configMap } from '../../support/delivery/distributions.ts';
import {
  containerOf,
  job,
  member,
  newCopy,
  service,
  variables,
  workload,
} from '../../support/delivery/edits.ts';
import { eventually } from '../../support/sandbox/sandbox.ts';

const REPLACE = { annotations: { 'slipway.dev/replace': 'true' } };
const withVariables = (...names) => workload({ container: variables(...names) });
const namesIn = (live) => containerOf(live).env.map(({ name }) => name);
const inPod = (spec) => ({ spec: { template: { spec } } });
const inContainer = (fields) => inPod({ containers: [{ name: 'web', ...fields }] });
const secret = (stringData, more) => ({ apiVersion: 'v1', kind: 'Secret', stringData, ...more });
const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const claim = (spec, metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata,
  spec: { ...claimSpec, ...spec },
});

describe.concurrent('adoption', () => {
  const original = withVariables('KEEP', 'DEBUG', 'UNLISTED');
  test.each([
    ['kubectl apply', (copy) => copy.kubectl('apply -f - --validate=false', original)],
    ['kubectl apply --server-side', (copy) => copy.writeAs('kubectl', original, 'Apply')],
    ['Helm 3', (copy) => copy.writeAs('helm', original)],
    ['Helm 4', (copy) => copy.writeAs('helm', original, 'Apply')],
    ['Flux', (copy) => copy.writeAs('kustomize-controller', original, 'Apply')],
    ['Argo CD', (copy) => copy.writeAs('argocd-controller', original)],
  ])("the fields of %s become Slipway's, and a controller's stay", async (_, create) => {
    const copy = await newCopy();
    await create(copy);
    await copy.editAs('injector', inContainer(variables('INJECTED')));
    const adopted = await copy.deliver(withVariables('KEEP', 'DEBUG'));
    expect(namesIn(adopted).sort()).toEqual(['DEBUG', 'INJECTED', 'KEEP']);
    expect(Object.keys(adopted.metadata.annotations).join()).not.toContain('last-applied');
    expect(namesIn(await copy.deliver(withVariables('KEEP'))).sort()).toEqual(['INJECTED', 'KEEP']);
  });

  test('it changes no pod template and no size that the manifest is silent on', async () => {
    const copy = await newCopy();
    const installed = workload({ spec: { replicas: 2, paused: true } });
    installed.metadata = { annotations: { 'helm.sh/resource-policy': 'keep' } };
    installed.spec.template.metadata.labels['helm.sh/chart'] = 'web-1';
    await copy.writeAs('helm', installed);
    const annotations = { 'kubectl.kubernetes.io/restartedAt': 'yesterday' };
    const before = await copy.editAs('kubectl', {
      spec: { template: { metadata: { annotations } } },
    });
    const adopted = await copy.deliver(workload({ spec: { replicas: undefined, paused: true } }));
    expect(adopted.spec).toEqual(before.spec);
    expect(adopted.metadata.annotations).toMatchObject(installed.metadata.annotations);
  });

  test.each([
    ["a Secret's keys", secret({ a: '1', b: '2' }), secret({ a: '1' }), 'data'],
    ["a claim's volume", claim({ volumeName: 'disk-7' }), claim(), 'spec'],
    [
      "a Service's address and port",
      service({ type: 'NodePort', ports: [{ port: 80, nodePort: 30021 }] }),
      service({ type: 'NodePort', ports: [{ port: 80 }] }),
      'spec',
    ],
    [
      'an immutable field',
      workload({ kind: 'StatefulSet', spec: { podManagementPolicy: 'Parallel' } }),
      workload({ kind: 'StatefulSet' }),
      'spec',
    ],
  ])('it keeps %s', async (_, existing, manifest, field) => {
    const copy = await newCopy();
    const before = await copy.writeAs('kubectl-create', existing);
    expect((await copy.deliver(manifest))[field]).toEqual(before[field]);
  });

  test('a copy that 0.3.0 adopted loses its leftovers with the next edit, and not before', async () => {
    const copy = await newCopy();
    await copy.writeAs('kubectl-client-side-apply', original);
    const metadata = { annotations: { 'slipway.dev/owner': copy.owner.id } };
    await copy.writeAs('slipway', { ...withVariables('KEEP', 'DEBUG'), metadata }, 'Apply');
    const repaired = await copy.deliver(withVariables('KEEP', 'DEBUG'), { isRepair: true });
    expect(namesIn(repaired)).toEqual(['KEEP', 'DEBUG', 'UNLISTED']);
    expect(namesIn(await copy.deliver(withVariables('KEEP')))).toEqual(['KEEP']);
  });

  test('a hand edit that the manifest took up can be removed, and other additions stay', async () => {
    const copy = await newCopy();
    await copy.deliver(configMap({ a: '1' }));
    await copy.editAs('kubectl-edit', { data: { hotfix: 'on', note: 'mine' } });
    await copy.writeAs('kubectl', configMap({ added: 'too' }), 'Apply');
    await copy.deliver(configMap({ a: '1', hotfix: 'on' }));
    const { data } = await copy.deliver(configMap({ a: '1' }));
    expect(data).toEqual({ a: '1', note: 'mine', added: 'too' });
  });

  test('a tool that repeats a value of an object that Slipway created keeps what it added', async () => {
    const copy = await newCopy();
    await copy.deliver(configMap({ a: '1', b: '1' }));
    await copy.writeAs('kustomize-controller', configMap({ a: '1', added: 'too' }), 'Apply');
    expect((await copy.deliver(configMap({ b: '2' }))).data).toEqual({ b: '2', added: 'too' });
  });

  test('an object that another owner released keeps what was added to it', async () => {
    const copy = await newCopy();
    const annotations = { 'slipway.dev/released-by': `distribution/${copy.key.namespace}/old` };
    await copy.writeAs('slipway', configMap({ a: '1' }, { annotations }), 'Apply');
    await copy.writeAs('kubectl', configMap({ added: 'too' }), 'Apply');
    expect((await copy.deliver(configMap({ a: '2' }))).data).toEqual({ a: '2', added: 'too' });
  });

  test('a field of an object that had no managedFields can be removed', async () => {
    const copy = await newCopy();
    await copy.writeAs('old', configMap({ a: '1', b: '2' }));
    await copy.editAs('old', [{ op: 'replace', path: '/metadata/managedFields', value: [{}] }]);
    await copy.deliver(configMap({ a: '1', b: '2' }));
    expect((await copy.deliver(configMap({ a: '1' }))).data).toEqual({ a: '1' });
  });
});

describe.concurrent('fields that are left alone', () => {
  const sized = (replicas, image) =>
    workload({ spec: { replicas, paused: true }, container: { image } });

  test('a workload keeps its size when replicas is dropped, and whoever scales it then decides', async () => {
    const copy = await newCopy();
    await copy.deliver(sized(4, 'web:1'));
    expect((await copy.deliver(sized(undefined, 'web:1'))).spec.replicas).toBe(4);
    expect((await copy.deliver(sized(undefined, 'web:2'))).spec.replicas).toBe(4);
    await copy.editAs('scaler', { spec: { replicas: 6 } });
    const repaired = await copy.deliver(sized(undefined, 'web:2'), { isRepair: true });
    expect(repaired).toMatchObject({ spec: { replicas: 6 }, hasChanged: false });
  });

  test("an ignored field has the manifest's value at first, and then only what others give it", async () => {
    const copy = await newCopy();
    const ignoring = [
      '/spec/template/spec/containers/0/image',
      '/spec/template/spec/containers/*/args/1',
    ];
    const deliver = (image, args) =>
      copy.deliver(workload({ container: { image, args } }), { ignoring });
    await deliver('web:1', ['a', 'b']);
    expect(containerOf(await deliver('web:2', ['c', 'd']))).toMatchObject({
      image: 'web:1',
      args: ['c', 'b'],
    });
    await copy.editAs('updater', [
      { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'web:9' },
      { op: 'replace', path: '/spec/template/spec/containers/0/args', value: ['x', 'y'] },
      {
        op: 'add',
        path: '/spec/template/spec/containers/0',
        value: { name: 'proxy', image: 'proxy:1' },
      },
    ]);
    expect((await deliver('web:3', ['e', 'f'])).spec.template.spec.containers).toMatchObject([
      { image: 'proxy:1' },
      { image: 'web:9', args: ['e', 'y'] },
    ]);
  });

  test("a Secret's ignored key is neither reset nor put back", async () => {
    const copy = await newCopy();
    const deliver = () =>
      copy.deliver(secret({ token: 'first', user: 'ada' }), {
        ignoring: ['/stringData/token'],
        isRepair: true,
      });
    await deliver();
    await copy.editAs('rotator', { stringData: { token: 'second' } });
    expect(await deliver()).toMatchObject({
      data: { token: toBase64('second') },
      hasChanged: false,
    });
    await copy.editAs('rotator', { data: { token: null } });
    expect((await deliver()).data).toEqual({ user: toBase64('ada') });
  });

  test('a team cannot keep a forbidden value by ignoring its field', async () => {
    const copy = await newCopy();
    await copy.deliver(workload({ pod: { priorityClassName: 'system-node-critical' } }));
    copy.owner.isConfined = true;
    await expect(
      copy.deliver(workload(), { ignoring: ['/spec/template/spec/priorityClassName'] }),
    ).rejects.toMatchObject({ reason: 'NotAllowed' });
  });
});

describe.concurrent('fields in the way', () => {
  const probe = (handler) => workload({ container: { livenessProbe: handler } });
  const mounting = (...names) =>
    workload({
      pod: { volumes: names.map((name) => ({ name, emptyDir: {} })) },
      container: { volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) },
    });

  test.each([
    ['Deployment', 'strategy', undefined, 'Recreate'],
    ['Deployment', 'strategy', {}, 'Recreate'],
    ['StatefulSet', 'updateStrategy', undefined, 'OnDelete'],
  ])("a default does not block a %s's %s (from %o)", async (kind, field, from, type) => {
    const copy = await newCopy();
    const { metadata } = await copy.deliver(workload({ kind, spec: { [field]: from } }));
    const edited = await copy.deliver(workload({ kind, spec: { [field]: { type } } }));
    expect(edited.spec[field]).toEqual({ type });
    expect(edited.metadata.uid).toBe(metadata.uid);
    expect(copy.sacrifices).toEqual([]);
  });

  test("a dropped serviceAccountName does not come back from the server's copy of it", async () => {
    const copy = await newCopy();
    await copy.deliver(workload({ pod: { serviceAccountName: 'powerful' } }));
    expect((await copy.deliver(workload())).spec.template.spec.serviceAccountName).toBeUndefined();
  });

  test('a Service goes through every type', async () => {
    const copy = await newCopy();
    const ports = [{ port: 80 }];
    await copy.deliver(service({ type: 'LoadBalancer', ports, sessionAffinity: 'ClientIP' }));
    await copy.editAs('k9s', { spec: { loadBalancerSourceRanges: ['192.0.2.0/24'] } });
    for (const spec of [
      { type: 'NodePort', ports },
      { type: 'ClusterIP', ports },
      { type: 'ExternalName', externalName: 'web.invalid' },
      { type: 'ClusterIP', ports },
    ]) {
      expect((await copy.deliver(service(spec))).spec).toMatchObject(spec);
    }
  });

  test.each([
    {
      what: 'a request above the limit',
      object: workload({ container: { resources: { limits: { memory: '128Mi' } } } }),
      edit: inContainer({
        resources: { limits: { memory: '1Gi' }, requests: { memory: '512Mi', cpu: '1' } },
      }),
      cleared: 'containers[web].resources.requests.memory',
    },
    {
      what: 'a second handler of a probe',
      object: probe({ tcpSocket: { port: 80 } }),
      edit: inContainer({
        livenessProbe: { tcpSocket: null, httpGet: { port: 80 }, periodSeconds: 7 },
      }),
      cleared: 'containers[web].livenessProbe.httpGet',
    },
    {
      what: 'a second source of a variable',
      object: workload({
        container: {
          env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
        },
      }),
      edit: inContainer({ env: [{ name: 'A', value: 'typed', valueFrom: null }] }),
      cleared: 'containers[web].env[A].value',
    },
    {
      what: 'a second source of a volume',
      object: mounting('data'),
      edit: inPod({ volumes: [{ name: 'data', emptyDir: null, configMap: { name: 'other' } }] }),
      cleared: 'volumes[data].configMap',
    },
    {
      what: 'a mount of a volume that the next release drops',
      object: mounting('data', 'old'),
      edit: inPod({
        containers: [
          { name: 'debug', image: 'debug:1', volumeMounts: [{ name: 'old', mountPath: '/old' }] },
        ],
      }),
      next: mounting('data'),
      cleared: 'containers[debug].volumeMounts[/old]',
    },
    {
      what: 'a port of the same name',
      object: service({ ports: [{ name: 'web', port: 80 }] }),
      edit: [
        { op: 'replace', path: '/spec/ports/0/port', value: 81 },
        { op: 'add', path: '/spec/ports/-', value: { name: 'debug', port: 9000 } },
      ],
      cleared: 'ports[81/TCP]',
    },
  ])('$what is removed, and nothing else', async ({ object, edit, next, cleared }) => {
    const copy = await newCopy();
    await copy.deliver(object);
    await copy.editAs('k9s', edit);
    await copy.deliver(next ?? object, { isRepair: !next });
    const prefix = object.kind === 'Service' ? 'spec.' : 'spec.template.spec.';
    expect(copy.sacrifices).toEqual([{ action: 'clear', fields: [prefix + cleared] }]);
  });

  test('an invalid manifest clears nothing, not even in managedFields', async () => {
    const copy = await newCopy();
    await copy.deliver(service({ ports: [{ name: 'web', port: 80 }] }));
    const before = await copy.editAs('k9s', { spec: { ports: [{ name: 'debug', port: 9000 }] } });
    await expect(
      copy.deliver(service({ ports: [{ name: 'debug', port: 80, targetPort: 70_000 }] })),
    ).rejects.toThrow('targetPort');
    expect(await copy.read()).toEqual(before);
  });
});

describe.concurrent('immutable fields', () => {
  const binding = (name) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name: 'robot' }],
  });
  const frozen = (data, metadata) => ({ ...configMap(data, metadata), immutable: true });
  const selecting = (tier, metadata, more) =>
    workload({ metadata, spec: { selector: { matchLabels: { tier } }, ...more } });
  const stateful = (name) =>
    workload({
      kind: 'StatefulSet',
      metadata: REPLACE,
      spec: { volumeClaimTemplates: [{ metadata: { name }, spec: claimSpec }] },
    });
  const waiting = (image, metadata) => job(image, { suspend: true }, metadata);
  const pinned = { type: 'LoadBalancer', ports: [{ port: 80, nodePort: 30022 }] };

  test.each([
    ['a binding', binding('edit'), binding('view'), 'roleRef'],
    ['an immutable ConfigMap', frozen({ a: '1', b: '1' }), frozen({ a: '2' }), 'data'],
    [
      'an immutable Secret',
      secret({ a: '1' }, { immutable: true }),
      secret({ a: '2' }, { immutable: true }),
      'data',
    ],
    ['an annotated Deployment', selecting('a'), selecting('b', REPLACE), 'spec.selector'],
    [
      'an annotated Job that has not ended',
      waiting('work:1'),
      waiting('work:2', REPLACE),
      'spec.template',
    ],
    [
      'an annotated Service that keeps its node port',
      service({ ...pinned, loadBalancerClass: 'example.com/a' }),
      service({ ...pinned, loadBalancerClass: 'example.com/b' }, REPLACE),
      'spec.loadBalancerClass',
    ],
  ])('%s is replaced', async (_, first, second, field) => {
    const copy = await newCopy();
    const { uid } = (await copy.deliver(first)).metadata;
    expect((await copy.deliver(second)).metadata.uid).not.toBe(uid);
    expect(copy.sacrifices).toEqual([{ action: 'replace', fields: [field] }]);
  });

  test.each([
    [3, undefined, undefined],
    [0, undefined, undefined],
    [3, 1, ['/spec/replicas']],
  ])(
    'a replaced workload keeps its size of %i if the manifest has %s and ignores %s',
    async (size, replicas, ignoring) => {
      const copy = await newCopy();
      await copy.deliver(selecting('a', REPLACE, { replicas: size, paused: true }));
      const { spec } = await copy.deliver(selecting('b', REPLACE, { replicas, paused: true }), {
        ignoring,
      });
      expect(spec).toMatchObject({ replicas: size, selector: { matchLabels: { tier: 'b' } } });
    },
  );

  test('a replacement can be rolled back, but not once the spec has lost the annotation', async () => {
    const copy = await newCopy();
    await copy.deliver(selecting('b', REPLACE));
    await expect(copy.deliver(selecting('a'))).rejects.toThrow('would interrupt it');
    copy.owner.specifiedMarksOf = () => REPLACE;
    expect((await copy.deliver(selecting('a'))).spec.selector.matchLabels).toEqual({ tier: 'a' });
  });

  test('a Job is not replaced to undo what a queue has done to it', async () => {
    const copy = await newCopy();
    const queued = job('work:1', { suspend: true }, REPLACE);
    queued.spec.template.spec.nodeSelector = { disk: 'fast' };
    await copy.deliver(queued);
    await copy.editAs('queue', inPod({ nodeSelector: { pool: 'spot' } }));
    await copy.editAs('queue', { spec: { suspend: false } });
    await expect(copy.deliver(queued, { isRepair: true })).rejects.toThrow(
      /^spec.template .*spec.ignoreFields/,
    );
  });

  test.each([
    [
      'a Deployment',
      selecting('a'),
      selecting('b'),
      /^spec.selector of Deployment .*slipway.dev\/replace/,
    ],
    [
      'a Job that has not ended',
      waiting('work:1'),
      waiting('work:2'),
      /^spec.template of Job .* not finished/,
    ],
    [
      'a claim',
      claim({ storageClassName: 'a' }),
      claim({ storageClassName: 'b' }, REPLACE),
      /^spec.storageClassName .* may hold data/,
    ],
    [
      'a StatefulSet with claims',
      stateful('a'),
      stateful('b'),
      /^spec.volumeClaimTemplates of .*--cascade=orphan/,
    ],
    [
      'what is marked to be kept',
      frozen({ a: '1' }, { annotations: { 'slipway.dev/prune': 'false' } }),
      frozen({ a: '2' }, REPLACE),
      /^data of .* mark keeps it/,
    ],
    [
      'an object whose successor is invalid',
      frozen({ a: '1' }),
      frozen({ 'not a key': '2' }),
      /was refused: .*not a key/,
    ],
    [
      'a Secret, whose values stay out of the message',
      secret({ a: 'hush' }),
      secret({ a: 'hush' }, { type: 'example.com/hush' }),
      /^type of Secret (?!.*hush)/,
    ],
  ])('%s is left as it is', async (_, first, second, message) => {
    const copy = await newCopy();
    const { metadata } = await copy.deliver(first);
    await expect(copy.deliver(second)).rejects.toThrow(message);
    expect((await copy.read()).metadata).toMatchObject({ uid: metadata.uid });
    expect((await copy.read()).metadata.deletionTimestamp).toBeUndefined();
  });

  test("a Secret with someone else's key, and an object that is not adopted yet, are not replaced", async () => {
    const [shared, foreign] = await Promise.all([newCopy(), newCopy()]);
    await shared.deliver(secret({ a: '1' }));
    await shared.editAs('operator', { stringData: { generated: 'once' }, immutable: true });
    await expect(shared.deliver(secret({ a: '2' }))).rejects.toThrow('may hold data');
    await foreign.writeAs('helm', binding('edit'));
    await expect(foreign.deliver(binding('view'))).rejects.toThrow('before it has been adopted');
  });

  test('a binding that gives Slipway its rights is not replaced', async () => {
    const copy = await newCopy();
    const { status } = await member.send({
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: {},
    });
    const subjects = [{ kind: 'User', name: status.userInfo.username }];
    await copy.deliver({ ...binding('edit'), subjects });
    await expect(copy.deliver({ ...binding('view'), subjects })).rejects.toThrow('its own rights');
  });

  test('a finished Job runs again', async () => {
    const copy = await newCopy();
    await copy.deliver(job('work:1'));
    await eventually(async () => expect((await copy.read()).status.completionTime).toBeDefined());
    expect(containerOf(await copy.deliver(job('work:2'))).image).toBe('work:2');
  });
});
