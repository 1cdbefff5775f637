import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { wrapManifests } from '../../../src/cli/manifests/wrapping.ts';
import { specRenderingOf } from '../../../src/delivery/intent/spec-rendering.ts';
import { parseDocuments, toExactYaml } from '../../../src/kube/yaml.ts';
import { runSlipway } from '../../support/programs.ts';
import { holdsFor } from '../../support/properties.ts';

const configMap = (name, data = { a: 'b' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const wrapped = (documents, options = {}) =>
  wrapManifests('shop', [{ source: 'a.yaml', documents }], options);
const itemsOf = ({ distribution }) => distribution.spec.resource.items;

/** What a cluster named edge-1 gets. */
function delivered({ distribution }) {
  const [{ object }] = validateDocuments(parseDocuments(toExactYaml(distribution), 'the output'));
  return specRenderingOf(object).for({ name: 'edge-1' }).flat();
}

describe('wrapping manifests', () => {
  test('unpacks Lists, and keeps the order and each namespace', () => {
    const objects = [configMap('a'), configMap('b', {}, { namespace: 'other' }), configMap('c')];
    expect(itemsOf(wrapped([objects[0], list(objects[1], list(objects[2]))]))).toEqual(objects);
  });

  test.each([
    [{}, { all: true }],
    [{ cluster: ['a', 'b'] }, { includedClusters: { list: [{ name: 'a' }, { name: 'b' }] } }],
    [{ selector: { env: 'prod' } }, { selector: { matchLabels: { env: 'prod' } } }],
  ])('the options %j give the targets %j', (options, targets) =>
    expect(wrapped([configMap('a')], options).distribution.spec.targets).toEqual(targets),
  );

  test.each([
    [{ namespace: 'team' }, 'team'],
    [{ namespace: 'team', targetNamespace: 'shop' }, 'shop'],
  ])('with %j, an object without a namespace is delivered into %s', (options, namespace) =>
    expect(delivered(wrapped([configMap('a')], options))).toMatchObject([
      { metadata: { namespace } },
    ]),
  );

  test("of kubectl's output, it leaves out what the server and the controllers made", () => {
    const live = (kind, uid, controller) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata: {
        name: 'web',
        uid,
        resourceVersion: '7',
        annotations: { 'slipway.dev/owner': 'distribution/default/old' },
        ownerReferences: controller && [{ uid: controller, controller: true }],
      },
      spec: { replicas: 1 },
      status: { replicas: 1 },
    });
    const result = wrapped([
      list(live('Deployment', '1', 'elsewhere'), live('ReplicaSet', '2', '1')),
    ]);
    expect(itemsOf(result)).toEqual([
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: { replicas: 1 },
      },
    ]);
    expect(result.notes).toEqual([expect.stringMatching(/left out 1 object .*: ReplicaSet web$/)]);
  });

  test('a variable stays a variable, and a note says so', () => {
    const result = wrapped([configMap('a', { name: '${slipway.clusterName} ${HOME}' })]);
    expect(delivered(result)[0].data).toEqual({ name: 'edge-1 ${HOME}' });
    expect(result.notes).toEqual([expect.stringContaining('add --literal')]);
  });

  test('with --literal, every text arrives as it was written', async () => {
    const pieces = fc.constantFrom('$', '${slipway.', 'clusterName', '}', '{', ' ');
    await holdsFor(fc.string({ unit: pieces }), (text) => {
      const result = wrapped([configMap('a', { text })], { literal: true });
      expect(delivered(result)[0].data).toEqual({ text });
    });
  });

  test.each([
    ['--server-side', configMap('a', { filler: 'x'.repeat(300_000) })],
    ['spec.secretsFrom', { ...configMap('a', {}), kind: 'Secret' }],
  ])('a note recommends %s', (advice, object) =>
    expect(wrapped([object]).notes).toEqual([expect.stringContaining(advice)]),
  );

  test.each([
    ['there are no objects in a.yaml', [list()]],
    ['a.yaml: document 2 is not an object', [configMap('a'), 'text']],
    ['a.yaml: document 1.kind is missing', [{ apiVersion: 'v2', name: 'a-chart' }]],
    ['a.yaml: document 1 has no metadata.name', [configMap(undefined, {}, { generateName: 'a' })]],
    [
      'ConfigMap a is in a.yaml: document 1 and in a.yaml: document 2',
      [configMap('a'), configMap('a')],
    ],
    [
      'kubectl kustomize',
      [{ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' }],
    ],
    ['or add --literal', [configMap('a', { cidr: '${slipway.podCIDR}' })]],
    ['name them in spec.source', [configMap('a', { filler: 'x'.repeat(1_600_000) })]],
  ])('refuses with "%s"', (message, documents) =>
    expect(() => wrapped(documents)).toThrow(message),
  );

  test('refuses a name that the hub would refuse', () =>
    expect(() =>
      wrapManifests('My Shop', [{ source: 'a.yaml', documents: [configMap('a')] }], {}),
    ).toThrow('metadata.name'));
});

test('the YAML that commands print reads back the same, whatever its texts look like', async () => {
  const pieces = fc.constantFrom(...'019_.eoxb+-:#y~<= \t\n\r\u0085\u2028\u001b\ufeff'.split(''));
  const words = fc.constantFrom('0o17', '1e3', '0_9', '0644', 'yes', 'n', '<<', '2026-01-01');
  const text = fc.oneof(words, fc.string({ unit: pieces, maxLength: 5 }));
  await holdsFor(fc.dictionary(text, text, { noNullPrototype: true }), (data) => {
    expect(parseDocuments(toExactYaml({ data }), 'the output')).toEqual([{ data }]);
  });
});

test.each(['0XFF', '1e_3', '-_7', '0O7'])('the text %s, a number to kubectl, is quoted', (text) =>
  expect(toExactYaml(text)).toBe(`'${text}'\n`),
);

test('slipway wrap reads files, folders and standard input', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-wrap-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const objects = ['a', 'b', 'c', 'd'].map((name) => configMap(name, { Makefile: 'all:\n\tcc\n' }));
  mkdirSync(join(folder, 'inner'));
  const asOnWindows = `\ufeff${objects.slice(0, 2).map(toExactYaml).join('---\n')}`;
  writeFileSync(join(folder, 'a.yaml'), asOnWindows.replaceAll('\n', '\r\n'));
  writeFileSync(join(folder, 'inner/c.json'), JSON.stringify(objects[2]));
  const { stdout, stderr } = await runSlipway(
    ['wrap', 'shop', '-R', '-f', folder, '-f', '-', '-n', 'team', '-l', 'env=prod'],
    { input: toExactYaml(objects[3]) },
  );
  expect(stderr).toBe('');
  expect(parseDocuments(stdout, 'the output')).toEqual([
    {
      apiVersion: 'rocket.hextech.io/v1alpha1',
      kind: 'Distribution',
      metadata: { name: 'shop', namespace: 'team' },
      spec: { targets: { selector: { matchLabels: { env: 'prod' } } }, resource: list(...objects) },
    },
  ]);
});
