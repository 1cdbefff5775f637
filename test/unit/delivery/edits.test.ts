import { describe, expect, test } from 'vitest';
import { explainWriteError, RetryLater } from '../../../activities/delivery/objects/errors.ts';
import { Forerunners } from '../../../activities/delivery/sync/forerunners.ts';
import { digest } from '../../../src/common/digest.ts';
import { changesBetween } from '../../../src/delivery/content/content-changes.ts';
import { contentOf, Rendering } from '../../../src/delivery/content/content.ts';
import { ignoredPathsOf } from '../../../src/delivery/content/ignore-rules.ts';
import { holdingsOf, withoutHoldings } from '../../../src/delivery/fields/exclusive.ts';
import { withFieldsLeftAlone } from '../../../src/delivery/fields/left-alone.ts';
import { specProblemOf } from '../../../src/delivery/intent/spec-problems.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { ADMIN, listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';

const PARENT = { namespace: 'shop', name: 'web' };
const ID = `${ADMIN}/web`;
const object = (apiVersion, kind, name, fields) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { namespace: 'shop', name, ...fields?.metadata },
});
const config = (name, fields) => object('v1', 'ConfigMap', name, { data: { a: '1' }, ...fields });
const render = (content) => new Rendering(content, PARENT).for({ name: 'a' }).flat();

describe('spec.ignoreFields', () => {
  const ignoring = (path, target) => ({
    resource: config('web'),
    ignoreFields: [{ target, paths: [path] }],
  });

  test.each([
    ['data.a', /write it with slashes/],
    ['/', /write it with slashes/],
    ...[
      '/*',
      '/kind',
      '/metadata',
      '/metadata/name',
      '/metadata/labels',
      '/metadata/annotations/*',
      '/metadata/annotations/slipway.dev~1prune',
    ].map((path) => [path, /Slipway's own marks/]),
    [`/data/${'a'.repeat(5000)}`, /more than 4096 characters/],
  ])('the path %s is refused', (path, message) => {
    expect(() => render(ignoring(path))).toThrow(message);
  });

  test('a target that matches nothing is refused', () => {
    expect(() => render(ignoring('/data/a', { kind: 'Secret' }))).toThrow('matches no object');
  });

  test('a rule reaches a Job only by its kind, so that adding one runs no Job again', () => {
    const resource = listOf(config('web'), object('batch/v1', 'Job', 'migrate'));
    const pathsWith = (target) =>
      render({ resource, ignoreFields: [{ target, paths: ['/spec/a~1b/*'] }] }).map(ignoredPathsOf);
    expect(pathsWith()).toEqual([[['spec', 'a/b']], []]);
    expect(pathsWith({ kind: 'Job' })).toEqual([[], [['spec', 'a/b']]]);
  });

  test('neither a manifest nor an override can set or drop the rules', () => {
    const annotations = { 'slipway.dev/ignore-fields': '["/metadata"]' };
    const overrides = [
      {
        clusters: {},
        jsonPatch: [{ op: 'add', path: '/metadata/annotations', value: annotations }],
      },
    ];
    const resource = config('web', { metadata: { annotations } });
    expect(render({ resource, overrides }).map(ignoredPathsOf)).toEqual([[]]);
    expect(render({ ...ignoring('/data/a'), overrides }).map(ignoredPathsOf)).toEqual([
      [['data', 'a']],
    ]);
  });

  test('it is content that an approver sees, and its absence changes no digest', () => {
    const spec = { resource: config('web') };
    expect(digest(contentOf({ spec }))).toBe(digest(spec));
    const edited = contentOf({ spec: ignoring('/data/a') });
    expect(JSON.stringify(changesBetween(spec, edited, PARENT)[0].after)).toContain('/data/a');
  });
});

test('generateName is refused in a spec, and not in a revision that was stored before', () => {
  const resource = { apiVersion: 'batch/v1', kind: 'Job', metadata: { generateName: 'migrate-' } };
  expect(specProblemOf({ metadata: PARENT, spec: { resource } }).message).toContain(
    'spec.resource.metadata.generateName is not supported',
  );
  expect(render({ resource })).toHaveLength(1);
});

describe.each([
  ['apiregistration.k8s.io/v1', 'APIService', ['spec']],
  [
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    ['spec', 'conversion', 'webhook', 'clientConfig'],
  ],
])('the caBundle of %s %s', (apiVersion, kind, path) => {
  const REAL = toBase64('-----BEGIN CERTIFICATE-----');
  const nested = (leaf, prefix = '') =>
    path.reduceRight((inner, name) => ({ [prefix + name]: inner }), leaf);
  test.each([
    ['cainjector', 'Cg==', {}],
    ['cainjector', REAL, {}],
    ['helm', 'Cg==', {}],
    ['helm', REAL, { caBundle: REAL }],
    ['slipway', 'Cg==', { caBundle: 'Cg==' }],
  ])('written by %s, with %s in the manifest', (manager, caBundle, sent) => {
    const managedFields = [
      { manager, operation: 'Apply', fieldsV1: nested({ 'f:caBundle': {} }, 'f:') },
    ];
    const live = { metadata: { managedFields }, ...nested({ caBundle: 'live' }) };
    const manifest = object(apiVersion, kind, 'web', nested({ caBundle }));
    expect(withFieldsLeftAlone(manifest, live).spec).toEqual(nested(sent).spec);
  });
});

describe('a refusal in a dry run', () => {
  const RBAC = 'rbac.authorization.k8s.io/v1';
  const pod = object('v1', 'Pod', 'web');
  const widget = object('example.com/v1', 'Widget', 'web');
  const account = (name) => object('v1', 'ServiceAccount', name);
  const crd = (kind) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'x', {
      spec: { group: 'example.com', names: { kind } },
    });
  const answer = (code, message, field) =>
    explainWriteError(
      new ApiError(code, { message, details: { causes: [{ field }] } }),
      pod,
      'Pod shop/web',
    );
  const noAccount = answer(403, 'serviceaccount "robot" not found');
  const notServed = new RetryLater('KindNotServed', '');

  test.each([
    [true, 'its CRD', crd('Widget'), widget, notServed],
    [true, 'an operator', object(RBAC, 'ClusterRoleBinding', 'operator'), widget, notServed],
    [false, 'an ordinary workload', object('apps/v1', 'Deployment', 'web'), widget, notServed],
    [false, 'another CRD', crd('Gadget'), widget, notServed],
    [true, 'a CRD with a new field', crd('Widget'), widget, answer(422, 'unknown', 'spec.size')],
    [true, 'the ServiceAccount that it names', account('robot'), pod, noAccount],
    [false, 'another ServiceAccount', account('other'), pod, noAccount],
    [false, 'an object that only shares a name', config('web'), pod, noAccount],
    [
      false,
      'a Pod that is named like the namespace',
      object('v1', 'Pod', 'shop'),
      pod,
      answer(400, 'denied'),
    ],
    [
      true,
      'a StorageClass',
      object('storage.k8s.io/v1', 'StorageClass', 'fast'),
      object('v1', 'PersistentVolumeClaim', 'web'),
      answer(403, 'the storageclass that provisions the pvc must support resize'),
    ],
    [
      true,
      "a role of Slipway's",
      object(RBAC, 'Role', 'writer'),
      pod,
      answer(403, 'User "x" cannot patch resource "pods"'),
    ],
    [
      false,
      'a role, if a policy objects',
      object(RBAC, 'Role', 'writer'),
      pod,
      answer(403, 'violates PodSecurity'),
    ],
    [true, 'its quota', object('v1', 'ResourceQuota', 'all'), pod, answer(403, 'exceeded quota')],
    [
      true,
      'its Namespace',
      object('v1', 'Namespace', 'shop'),
      pod,
      answer(403, 'violates PodSecurity'),
    ],
    [
      false,
      'another Namespace',
      object('v1', 'Namespace', 'other'),
      pod,
      answer(403, 'violates PodSecurity'),
    ],
    [
      false,
      'its Namespace, if it is invalid',
      object('v1', 'Namespace', 'shop'),
      pod,
      answer(422, 'Required', 'spec.containers'),
    ],
    [
      true,
      'a role',
      object(RBAC, 'Role', 'reader'),
      object(RBAC, 'RoleBinding', 'web'),
      answer(403, 'escalates'),
    ],
    [
      false,
      'anything, if it has another owner',
      crd('Widget'),
      widget,
      new RetryLater('NotOwned', ''),
    ],
  ])('may be resolved (%s) by %s', (expected, _, earlier, refused, error) => {
    const forerunners = new Forerunners();
    forerunners.add(earlier);
    expect(forerunners.mayResolve(error, refused)).toBe(expected);
  });
});

describe('the check of a release', () => {
  test('makes one request for each new object, and all before the first write', async () => {
    const fleet = await memoryFleet(['a']);
    const requests = [];
    fleet.members.a.onRequest = ({ method, path, query }) => {
      if (/configmaps\/./.test(path)) requests.push(query?.dryRun ? 'dry run' : method);
    };
    await fleet.deliver(ID, {
      targets: to('a'),
      resource: listOf(config('x'), config('y'), config('z')),
    });
    expect(requests).toEqual([...Array(3).fill('dry run'), ...Array(3).fill('PATCH')]);
  });

  test("writes nothing if one object is someone else's", async () => {
    const fleet = await memoryFleet(['a']);
    const { client, all } = fleet.members.a;
    await client.applyManifest(object('v1', 'Service', 'taken'));
    const resource = listOf(config('x'), object('v1', 'Service', 'taken'));
    expect(await fleet.deliver(ID, { targets: to('a'), resource })).toMatchObject({
      reason: 'NotOwned',
    });
    expect(all('configmaps')).toEqual([]);
  });

  test('does not hold up a release because a webhook supports no dry runs', async () => {
    const fleet = await memoryFleet(['a']);
    fleet.members.a.onRequest = ({ query }) => {
      const message = 'admission webhook "audit.example.com" does not support dry run';
      if (query?.dryRun) throw new ApiError(400, { message });
    };
    const resource = listOf(config('x'), config('y'));
    expect(await fleet.deliver(ID, { targets: to('a'), resource })).toMatchObject({
      phase: 'Ready',
    });
  });
});

describe('a renamed Ingress', () => {
  const ingress = (name, ...paths) =>
    object('networking.k8s.io/v1', 'Ingress', name, {
      spec: {
        rules: [{ host: 'shop.example.com', http: { paths: paths.map((path) => ({ path })) } }],
      },
    });
  const routesOf = ({ spec }) =>
    spec.rules.flatMap(({ host, http }) => http.paths.map(({ path }) => host + path));

  test.each([
    [
      'takes over the route that a webhook reserves for its predecessor',
      ['/'],
      '.example.com/',
      'Ready',
      'new',
    ],
    [
      "leaves its predecessor if it also wants someone else's route",
      ['/', '/blog'],
      '',
      'Stalled',
      'old',
    ],
  ])('%s', async (_, paths, domain, phase, survivor) => {
    const fleet = await memoryFleet(['a']);
    const member = fleet.members.a;
    await member.client.applyManifest(ingress('blog', '/blog'));
    member.onRequest = ({ body }) => {
      if (body?.kind !== 'Ingress') return;
      const others = member
        .all('ingresses')
        .filter(({ metadata }) => metadata.name !== body.metadata.name);
      const taken = others.flatMap(routesOf);
      if (routesOf(body).some((route) => taken.includes(route) || !route.includes(domain))) {
        throw new ApiError(400, { message: 'the route is taken, or is outside the domain' });
      }
    };
    await fleet.deliver(ID, { targets: to('a'), resource: ingress('old', '/') });
    const resource = ingress('new', ...paths);
    expect(await fleet.deliver(ID, { targets: to('a'), resource })).toMatchObject({ phase });
    expect(member.all('ingresses').map(({ metadata }) => metadata.name)).toEqual([
      'blog',
      survivor,
    ]);
  });
});

test('a Job that has ended is not written again before its outcome is recorded', async () => {
  const fleet = await memoryFleet(['a']);
  const member = fleet.members.a;
  await fleet.edit(ID, {
    targets: to('a'),
    resource: object('batch/v1', 'Job', 'migrate', { spec: { parallelism: 1 } }),
  });
  await fleet.pass(ID);
  const [live] = member.all('jobs');
  live.status = { conditions: [{ type: 'Complete', status: 'True' }] };
  live.metadata.managedFields = [];
  const writes = [];
  member.onRequest = ({ method, path }) => {
    if (method !== 'GET') writes.push(path);
  };
  expect((await fleet.pass(ID)).copies).toMatchObject([
    { runs: [expect.stringContaining('Succeeded')] },
  ]);
  expect(writes).toEqual([]);
});

test.each([
  ['scheduling.k8s.io/v1', 'PriorityClass', { globalDefault: true }, 'default priority'],
  ['v1', 'Service', { spec: { healthCheckNodePort: 30001 } }, 'node port 30001'],
])('only one %s %s can have %j', (apiVersion, kind, fields, holding) => {
  const holder = object(apiVersion, kind, 'web', fields);
  expect([...holdingsOf(holder, holder)]).toEqual([holding]);
  expect(holdingsOf(holder, withoutHoldings(holder, new Set([holding]))).size).toBe(0);
});

test('the removal of many objects makes a bounded number of Events', async () => {
  const fleet = await memoryFleet(['a']);
  const many = Array.from({ length: 250 }, (_, index) => config(`c${index}`));
  await fleet.deliver(ID, { targets: to('a'), resource: listOf(...many) });
  await fleet.deliver(ID, { targets: to('a'), resource: config('only') });
  expect(fleet.members.a.all('configmaps')).toHaveLength(1);
  expect(fleet.events('Removed')).toHaveLength(21);
});
