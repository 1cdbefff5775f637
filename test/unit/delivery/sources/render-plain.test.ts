import { expect, test } from 'vitest';
import { toYaml } from '../../../../src/kube/yaml.ts';
import { configMap, namesOf, render } from '../../../support/sources/render.ts';

const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

test('the manifests under the path are read in the order of their names, with Lists flattened', async () => {
  const files = {
    'apps/z.yml': configMap('last'),
    'apps/deep/er/b.json': JSON.stringify(
      list(configMap('third'), list(configMap('fourth')), list()),
    ),
    'apps/a.yaml': `# A comment\n---\n${toYaml(configMap('first'))}--- # Empty\n---\n...\n%YAML 1.1\n---\n${toYaml(configMap('second'))}`,
    'apps/empty.yaml': '',
    'apps/README.md': 'Not a manifest',
    'apps/.sops.yaml': 'creation_rules: []',
    'apps/.github/ci.yaml': 'on: push',
    'apps-old/a.yaml': configMap('elsewhere'),
  };
  expect(namesOf(await render(files, { path: 'apps' }))).toEqual([
    'first',
    'second',
    'third',
    'fourth',
    'last',
  ]);
});

test('a byte order mark, CRLF and UTF-16 change nothing', async () => {
  const objects = [configMap('a', { script: 'één\n---\ntwo\n' }), configMap('b')];
  const saved = `\ufeff${toYaml(...objects).replaceAll('\n', '\r\n')}`;
  for (const encoding of ['utf8', 'utf16le']) {
    expect(await render({ 'a.yaml': Buffer.from(saved, encoding) })).toEqual(objects);
  }
});

test('files that were joined may each have a byte order mark', async () => {
  const text = ['a', 'b'].map((name) => `\ufeff${toYaml(configMap(name))}`).join('---\n');
  expect(namesOf(await render({ 'all.yaml': text }))).toEqual(['a', 'b']);
});

test('words and duplicate keys mean what they do to kubectl', async () => {
  const text =
    'apiVersion: v1\nkind: A\nspec: { mode: 0644, enabled: yes, day: 2024-01-01, x: 1, x: 2 }';
  const [{ spec }] = await render({ 'a.yaml': text });
  expect(spec).toEqual({ mode: 0o644, enabled: true, day: '2024-01-01', x: 2 });
});

const first = toYaml(configMap('a'));
const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`);

test.for([
  [
    'broken YAML',
    { 'a/b.yaml': `${first}---\nkey: value\n  other: 1\n` },
    /^a\/b.yaml is not valid YAML .* line 7$/,
  ],
  [
    'a file of values',
    { 'v.yaml': `${first}---\nreplicas: 1` },
    'the document at line 5 of v.yaml is not a Kubernetes object',
  ],
  [
    'no manifest at all',
    { 'README.md': '' },
    'the top folder of the source has no chart, no kustomization and no .yaml',
  ],
  [
    'aliases that expand without bound',
    { 'a.yaml': ['k0: &k0 []', ...levels].join('\n') },
    'is over the limit',
  ],
])('%s stalls', async ([, files, message]) => {
  const rendering = render(files);
  await expect(rendering).rejects.toThrow(message);
  await expect(rendering).rejects.toMatchObject({ name: 'Stalled' });
});

test('a long document is read like a short one, and so is an error in it', async () => {
  const long = configMap('long', { text: 'x'.repeat(500_000) });
  expect(await render({ 'a.yaml': toYaml(configMap('a'), long) })).toEqual([configMap('a'), long]);
  await expect(render({ 'a.yaml': `${first}---\n${toYaml(long)}]` })).rejects.toMatchObject({
    reason: 'InvalidYAML',
    message: expect.stringContaining('correct line 12'),
  });
});
