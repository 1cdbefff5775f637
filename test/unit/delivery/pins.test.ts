import { describe, expect, test } from 'vitest';
import { catchProblem } from '../../../src/common/failures.ts';
import { intentOf } from '../../../src/delivery/intent/intent.ts';
import { contentDigestOfPin } from '../../../src/delivery/intent/pins-in-use.ts';
import {
  afterCheck,
  afterFailure,
  withoutUnused,
} from '../../../src/delivery/intent/source-status.ts';
import { valuesOn } from '../../../src/delivery/sources/pins/cluster-values.ts';
import { PinnedRendering } from '../../../src/delivery/sources/pins/pinned-rendering.ts';
import { checkIntervalOf, sourceRequestsOf } from '../../../src/delivery/sources/pins/requests.ts';
import { sourceObjectsIn } from '../../../src/delivery/sources/pins/source-objects.ts';
import { redactorOf } from '../../../src/delivery/sources/redaction.ts';
import { configMap, PARENT } from '../../support/heavy-input.ts';

const CHART = { runsTests: false };
const hook = (event, metadata) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { ...metadata, annotations: { 'helm.sh/hook': event } },
});
const helm = (version, repo = 'https://charts.example.com') => ({
  helm: { repo, chart: 'a', version },
});

describe("a source's objects", () => {
  const dns = (metadata = {}) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'dns', finalizers: ['example.com/keep'], ...metadata },
    spec: { clusterIP: '10.96.0.10' },
  });
  function deliveredOf(documents, overrides = []) {
    const pin = { ...PARENT, archive: 'a', secrets: [], overrides, ignoreFields: [] };
    const renders = {
      common: { objects: sourceObjectsIn(documents, PARENT) },
      clusters: new Map(),
    };
    return new PinnedRendering('id', pin, renders).for({ name: 'edge' }).flat();
  }

  test('keep a fixed address and finalizers, also through an override, unless they were exported', () => {
    const overrides = [{ clusters: {}, patch: { metadata: { labels: { a: 'b' } } } }];
    expect(deliveredOf([dns()], overrides)).toMatchObject([dns()]);
    const [exported] = deliveredOf([dns({ uid: 'uid' })], overrides);
    expect([exported.spec, exported.metadata.finalizers]).toEqual([{}, undefined]);
  });

  test("are not searched for variables, but an override's patch is", () => {
    const overrides = [{ clusters: {}, patch: { data: { patched: '${slipway.clusterName}' } } }];
    const [{ data }] = deliveredOf([configMap('a', { data: { own: '${slipway.x}' } })], overrides);
    expect(data).toEqual({ own: '${slipway.x}', patched: 'edge' });
  });

  test('include tests only if they are asked for, and a hook gets a name from its generateName', () => {
    const documents = [
      hook('pre-install', { generateName: 'db-' }),
      hook('test', { name: 'test' }),
    ];
    const namesWith = (chart) =>
      sourceObjectsIn(documents, PARENT, chart).map(({ metadata }) => metadata.name);
    expect(namesWith(CHART)).toEqual(['db-hook']);
    expect(namesWith({ runsTests: true })).toEqual(['db-hook', 'test']);
  });

  test.for([
    ['are none', [], 'renders no objects'],
    ['lack a name', [configMap(undefined)], 'metadata.name is missing'],
    ['repeat one', [configMap('a'), configMap('a')], 'repeats ConfigMap'],
  ])('are refused if they %s', ([, documents, cause]) =>
    expect(catchProblem(() => deliveredOf(documents)).message).toContain(cause),
  );
});

describe('a check for a new version', () => {
  const distribution = (source, status = {}, annotations = {}) => ({
    metadata: { annotations },
    spec: { deploy: true, source },
    status: { source: status },
  });

  test.for([
    ['a range', helm('1.x'), 300],
    ['an exact version', helm('1.2.3'), undefined],
    ['an exact version in a registry', helm('1.2.3', 'oci://registry.example.com'), 300],
    ['a branch', { git: { ref: 'main' }, intervalSeconds: 10 }, 10],
    ['a commit', { git: { ref: 'a'.repeat(40) } }, undefined],
    ['a digest', { oci: { ref: `sha256:${'a'.repeat(64)}` } }, undefined],
    ['a file with a checksum', { http: { sha256: 'a'.repeat(64) } }, undefined],
  ])('of %s, and a fetch on a retry', ([, source, interval]) => {
    expect(checkIntervalOf(distribution(source))).toBe(interval);
    const [before, after] = [{}, { 'slipway.dev/retry': '1' }].map(
      (annotations) => sourceRequestsOf(distribution(source, {}, annotations), {}).fetch,
    );
    expect(before !== after).toBe(interval !== undefined);
  });

  test('is made for any source whose fetch has failed, and for none that is paused', () => {
    expect(checkIntervalOf(distribution(helm('1.2.3'), { problem: { access: 'a' } }))).toBe(300);
    expect(
      checkIntervalOf(distribution(helm('1.x'), {}, { 'slipway.dev/paused': 'true' })),
    ).toBeUndefined();
  });

  test.for([
    ['an outage', 'SourceUnavailable', 3],
    ['a refusal', 'InputTooLarge', 1],
  ])('asks for another fetch after %s for as long as that may help', ([, reason, fetches]) => {
    let status = { lastSeenVersion: '1.0.0' };
    for (let round = 0; round < 3; round++) {
      status = afterCheck(afterFailure(status, { reason, message: 'no', access: 'a' }), '1.0.0');
    }
    expect(status.changesSeen).toBe(fetches);
  });
});

test('a pin stays for as long as a revision, an approval or a cluster refers to it', () => {
  const pinned = ['unused', 'revision', 'approved', 'held', 'current'].map((pin) => ({ pin }));
  const status = {
    source: { pin: 'current', pinned },
    rollout: { history: [{ digest: contentDigestOfPin('revision') }] },
    protection: { approved: [{ digest: contentDigestOfPin('approved') }] },
    copies: [{ content: contentDigestOfPin('held') }],
  };
  expect(withoutUnused({ spec: { source: helm() }, status }).pinned).toEqual(pinned.slice(1));
  expect(withoutUnused({ spec: { resource: {} }, status })).toEqual({
    pinned: pinned.slice(1, -1),
  });
});

test.for([
  [[], 'deliver'],
  [['password'], 'none'],
])(
  "an administrator's chart with the secret values %j, on a cluster that a team claimed: %s",
  ([secretTexts, action]) => {
    const member = { name: 'edge', state: 'Approved', ownerNamespace: 'team' };
    const pin = {
      ...PARENT,
      archive: 'a',
      chart: { values: [] },
      secrets: [],
      overrides: [],
      secretTexts,
    };
    const output = { objects: sourceObjectsIn([configMap('a')], PARENT) };
    const clusters = new Map([['edge', { values: valuesOn(pin, member).key, output }]]);
    const { plan } = intentOf(
      { metadata: PARENT, spec: { source: helm(), targets: { all: true } } },
      {
        fleet: [member],
        sender: { namespace: 'admin', isAdministrative: true },
        renderings: new Map([[undefined, new PinnedRendering('id', pin, { clusters })]]),
      },
    );
    expect(plan.get('edge').action).toBe(action);
  },
);

describe('a secret value is hidden', () => {
  const secret = 'p@ss "word"/1';
  const redact = redactorOf([secret, 'line one\n  line two\n', 'on']);

  test.for([
    ['as it is', secret],
    ['in quotes', JSON.stringify(secret).slice(1, -1)],
    ['in a URL', encodeURIComponent(secret)],
    ['in base64', Buffer.from(secret).toString('base64')],
    ['as one of its lines', 'line two'],
  ])('%s', ([, form]) => expect(redact(`not on <${form}>`)).toBe('not on <[hidden]>'));

  test('where the message was cut off', () => expect(redact('got p@ss "w…')).toBe('got [hidden]…'));
});
