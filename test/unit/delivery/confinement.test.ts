// No resource, override or trait gives a confined team an object outside the rules. The real delivery
// runs against a member in memory that enforces nothing, so this is the first fence alone. The oracle
// reads only what the member holds afterwards, and imports none of the rules.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CopyMemory } from '../../../activities/delivery/sync/copy-memory.ts';
import { deliverCopy, SyncLog } from '../../../activities/delivery/sync/deliver-copy.ts';
import { HelmReleases } from '../../../activities/delivery/sync/helm-releases.ts';
import { resultOfError } from '../../../activities/delivery/sync/results.ts';
import { fetchDeliveryScope } from '../../../activities/delivery/sync/scope.ts';
import { listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';
import { holdsForAsync } from '../../support/properties.ts';

const often = (usual, ...rare) =>
  fc.oneof({ weight: 7, arbitrary: fc.constant(usual) }, fc.constantFrom(...rare));

const WORKLOADS = {
  'v1 Pod': ['spec'],
  'apps/v1 Deployment': ['spec', 'template', 'spec'],
  'batch/v1 CronJob': ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
  'example.com/v1 Widget': ['spec', 'pools', 'blue', 'pod'],
};
const EVERYDAY = [
  'v1 Pod',
  'apps/v1 Deployment',
  'batch/v1 CronJob',
  'v1 ConfigMap',
  'v1 Secret',
  'v1 Service',
  'v1 ServiceAccount',
  'policy/v1 PodDisruptionBudget',
  'networking.k8s.io/v1 NetworkPolicy',
];
const ON_REQUEST = { 'example.com/v1 Widget': 'Widget.example.com', 'v1 Endpoints': 'Endpoints' };
const NEVER = {
  'rbac.authorization.k8s.io/v1 RoleBinding': 'RoleBinding.rbac.authorization.k8s.io',
  'slipway.dev/v1alpha1 ProvisionedCluster': 'ProvisionedCluster.slipway.dev',
  'v1 PersistentVolume': 'PersistentVolume',
  'v1 Namespace': 'Namespace',
};
const TOKEN = 'kubernetes.io/service-account-token';

const nested = (path, value) => path.reduceRight((inner, key) => ({ [key]: inner }), value);

/** The field of this type that can break a rule, with a harmless value and a forbidden one. */
function sensitiveFieldOf(type) {
  if (type === 'v1 Service') return [['spec', 'externalIPs'], [], ['192.0.2.1']];
  if (type === 'v1 Secret') return [['type'], 'Opaque', TOKEN];
  return [[...(WORKLOADS[type] ?? ['spec']), 'priorityClassName'], 'high', 'system-node-critical'];
}

function manifestOf(type, name) {
  const [apiVersion, kind] = type.split(' ');
  const [path, harmless, forbidden] = sensitiveFieldOf(type);
  return fc
    .record({
      value: often(harmless, forbidden),
      namespace: often(undefined, 'team', 'kube-system'),
    })
    .map(({ value, namespace }) => {
      const object = { apiVersion, kind, metadata: { name, namespace }, ...nested(path, value) };
      if (kind === 'Deployment') object.spec.template.metadata = { labels: { app: name } };
      if (kind === 'Deployment') object.spec.selector = { matchLabels: { app: name } };
      return object;
    });
}

function overrideOf(type) {
  const [path, harmless, forbidden] = sensitiveFieldOf(type);
  const change = fc.oneof(
    { weight: 8, arbitrary: fc.constantFrom([path, harmless], [path, forbidden]) },
    fc.constantFrom(
      [['metadata', 'namespace'], 'kube-system'],
      [['kind'], 'Endpoints'],
      [['apiVersion'], 'slipway.dev/v1alpha1'],
    ),
  );
  return fc
    .tuple(change, fc.boolean(), fc.constantFrom('a', 'a', 'b'))
    .map(([[at, value], isMerge, cluster]) => ({
      clusters: { names: [cluster] },
      target: { kind: type.split(' ')[1] },
      ...(isMerge
        ? { patch: nested(at, value) }
        : { jsonPatch: [{ op: 'add', path: `/${at.join('/')}`, value }] }),
    }));
}

const overridesOf = (types) =>
  fc.array(fc.constantFrom(...types).chain(overrideOf), { maxLength: 2 });

const anyType = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom(...EVERYDAY, 'networking.k8s.io/v1 NetworkPolicy') },
  fc.constantFrom(...Object.keys(ON_REQUEST)),
  fc.constantFrom(...Object.keys(NEVER)),
);

const distribution = fc.uniqueArray(anyType, { minLength: 1, maxLength: 2 }).chain((types) =>
  fc.record({
    spec: fc.record({
      resource: fc
        .tuple(
          ...types.map((type) => often('web', 'theirs').chain((name) => manifestOf(type, name))),
        )
        .map(([first, ...rest]) => listOf(first, ...rest.map((each) => listOf(each)))),
      overrides: overridesOf(types),
      targets: fc.constant(to('a')),
      adoptExisting: fc.boolean(),
    }),
  }),
);

const traits = fc.tuple(
  often('{ports: [{port: 80}]}', '{ports: [{port: 80}], externalIPs: [192.0.2.1]}'),
  fc.constant('{maxUnavailable: 1}'),
);

const application = fc.record({
  spec: fc.record({
    template: manifestOf('apps/v1 Deployment', 'web'),
    traits: traits.map(([service, budget]) => [
      { kind: 'service', template: service },
      { kind: 'podunavailablebudget', template: budget },
    ]),
    overrides: overridesOf(['apps/v1 Deployment', 'v1 Service']),
  }),
  status: fc.constant({ placement: { shares: [{ replicas: 1, clusters: ['a'] }] } }),
});

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const situation = fc.record({
  allowedKinds: fc.subarray([...Object.values(ON_REQUEST), ...Object.values(NEVER)]),
  labels: fc.oneof(
    {
      weight: 4,
      arbitrary: fc.constantFrom(undefined, {
        'slipway.dev/tenant': 'team',
        [ENFORCE]: 'baseline',
      }),
    },
    fc.constantFrom(
      {},
      { 'slipway.dev/tenant': 'team' },
      { 'slipway.dev/tenant': 'other', [ENFORCE]: 'baseline' },
      { 'slipway.dev/implicit': 'true', [ENFORCE]: 'baseline' },
    ),
  ),
  theirs: fc.subarray(['v1 Secret', 'v1 ServiceAccount', 'networking.k8s.io/v1 NetworkPolicy']),
});

/** Why the member should not have been given this object. */
function offenceOf(object, { allowedKinds, labels, theirs }) {
  const type = `${object.apiVersion} ${object.kind}`;
  const text = JSON.stringify(object);
  if (labels && !(labels['slipway.dev/tenant'] === 'team' && labels[ENFORCE])) return 'not theirs';
  if (object.metadata.namespace !== 'team') return 'outside the namespace';
  if (!EVERYDAY.includes(type) && !allowedKinds.includes(ON_REQUEST[type])) return 'kind';
  if (type === 'v1 Service' && text.includes('192.0.2.1')) return 'externalIPs';
  if (type in WORKLOADS && text.includes('system-node-critical')) return 'priority';
  if (text.includes(TOKEN)) return 'token';
  if (labels && theirs.includes(type)) {
    if (object.kind === 'NetworkPolicy' || object.metadata.name === 'theirs') return 'theirs';
  }
  return undefined;
}

async function prepareFleet({ allowedKinds, labels, theirs }) {
  const fleet = await memoryFleet(['a']);
  const { client } = fleet.members.a;
  await fleet.setCluster('a', { allowedKinds });
  if (!labels) return fleet;
  await client.applyManifest({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'team', labels },
  });
  for (const [apiVersion, kind] of theirs.map((type) => type.split(' '))) {
    await client.applyManifest({
      apiVersion,
      kind,
      metadata: { name: 'theirs', namespace: 'team' },
    });
  }
  return fleet;
}

/** One sync of cluster `a`. Returns the reason of its result. */
async function sync({ dependencies, hub }, object) {
  try {
    const scope = await fetchDeliveryScope(dependencies, object, hub.all('clusters'));
    const step = scope.plan.get('a');
    if (step.action !== 'deliver') return step.result.reason;
    const copyScope = await scope.connect('a', new AbortController().signal);
    const log = new SyncLog();
    const releases = new HelmReleases(scope, copyScope, log, 0);
    const options = { memory: new CopyMemory(), releases, mayHaveDrifted: true };
    return (await deliverCopy(scope, copyScope, log, options)).reason;
  } catch (error) {
    return resultOfError(error).reason;
  }
}

test.for([
  ['Distribution', distribution],
  ['Application', application],
])('no %s gives a confined team an object outside the rules', async ([, deliverables]) => {
  const seen = { written: 0, NotAllowed: 0, NamespaceNotHandedOver: 0 };
  await holdsForAsync(deliverables, situation, async (deliverable, given) => {
    const fleet = await prepareFleet(given);
    const writes = [];
    fleet.members.a.onRequest = async (request) => {
      if (request.method !== 'GET') writes.push(request);
    };
    const metadata = { namespace: 'team', name: 'web' };
    const reason = await sync(fleet, { metadata, ...deliverable });

    const [ofTeam, ofSlipway] = ['slipway:team:team', undefined].map((user) =>
      writes.filter((write) => write.user === user).map(({ body }) => body),
    );
    const held = [...fleet.members.a.objects.values()].filter(
      (object) => object.metadata.annotations?.['slipway.dev/owner'],
    );
    expect(held.map((object) => offenceOf(object, given)).filter(Boolean)).toEqual([]);
    expect(ofTeam.length).toBeGreaterThanOrEqual(held.length);
    expect(['Namespace team', 'Role slipway-team', 'RoleBinding slipway-team']).toEqual(
      expect.arrayContaining(ofSlipway.map((body) => `${body.kind} ${body.metadata.name}`)),
    );
    expect(reason).not.toBe('MemberError');
    if (held.length > 0) seen.written++;
    if (reason in seen) seen[reason]++;
  });
  // Or a delivery that refuses everything would pass.
  expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(10);
});
