// Edits of CRDs and custom resources, whose rules Slipway knows only from a real API server's answers.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applyOwned } from '../../../activities/delivery/objects/apply.ts';
import { crds, volumeClaims } from '../../../src/kube/builtin.ts';
import { member, newCopy } from '../../support/delivery/edits.ts';
import { eventually, folder, unique } from '../../support/sandbox/sandbox.ts';

const group = `${unique('edits')}.example.com`;
const text = { type: 'string' };
const rule = (expression, message) => ({
  'x-kubernetes-validations': [{ rule: expression, message }],
});
const schema = {
  type: 'object',
  properties: {
    replicas: { type: 'integer' },
    engine: { ...text, ...rule('self == oldSelf') },
    source: {
      type: 'object',
      properties: { git: text, bucket: text, note: text },
      ...rule('!(has(self.git) && has(self.bucket))', 'set only one source'),
    },
  },
};

/** It has one version, so nothing calls its webhook. */
const definition = (shortNames) => ({
  apiVersion: crds.apiVersion,
  kind: crds.kind,
  metadata: { name: `databases.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Database', plural: 'databases', shortNames },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: schema } } },
      },
    ],
    conversion: {
      strategy: 'Webhook',
      webhook: {
        conversionReviewVersions: ['v1'],
        clientConfig: { url: 'https://127.0.0.1:1/', caBundle: '' },
      },
    },
  },
});
const database = (spec, annotations) => ({
  apiVersion: `${group}/v1`,
  kind: 'Database',
  metadata: { annotations },
  spec,
});

let owner;
beforeAll(async () => {
  ({ owner } = await newCopy());
  await applyOwned(member, owner, definition());
  await eventually(async () => expect(await member.discover(database())).toBeDefined());
});
afterAll(() => member.delete(crds, definition().metadata));

describe.concurrent('custom kinds', () => {
  test("a CRD's injected caBundle outlasts a repair and an edit", async () => {
    const [, caBundle] = /certificate-authority-data"?: "?([\w+/=]+)/.exec(
      folder.read('members/member-1.kubeconfig'),
    );
    const injected = { conversion: { webhook: { clientConfig: { caBundle } } } };
    await member.patch(crds, definition().metadata, { spec: injected });
    const repaired = await applyOwned(member, owner, definition(), { isRepair: true });
    expect(repaired).toMatchObject({ hasChanged: false, live: { spec: injected } });
    expect((await applyOwned(member, owner, definition(['db']))).live.spec).toMatchObject(injected);
  });

  test("a field that breaks the CRD's own rule is cleared, and dropped replicas stay", async () => {
    const copy = await newCopy();
    await copy.deliver(database({ replicas: 3, source: { git: 'a' } }));
    await copy.editAs('k9s', [
      { op: 'replace', path: '/spec/source', value: { bucket: 'b', note: 'mine' } },
    ]);
    const { spec } = await copy.deliver(database({ source: { git: 'b' } }));
    expect(spec).toEqual({ replicas: 3, source: { git: 'b', note: 'mine' } });
  });

  test('an annotated one is replaced, unless it owns a claim', async () => {
    const copy = await newCopy();
    const running = (engine) => database({ engine }, { 'slipway.dev/replace': 'true' });
    const first = await copy.deliver(running('a'));
    const { apiVersion, kind, metadata } = await copy.deliver(running('b'));
    expect(metadata.uid).not.toBe(first.metadata.uid);
    await member.create(volumeClaims, {
      metadata: {
        ...copy.key,
        ownerReferences: [{ apiVersion, kind, name: 'web', uid: metadata.uid }],
      },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    await expect(copy.deliver(running('c'))).rejects.toThrow(/^spec.engine of .* may hold data/);
  });
});
