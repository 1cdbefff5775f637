import { describe, expect, test } from 'vitest';
import { filesOfKustomization } from '../../../../src/delivery/sources/formats/kustomization-files.ts';
import { toYaml } from '../../../../src/kube/yaml.ts';
import { configMap, render, startListener, treeOf } from '../../../support/sources/render.ts';

const builtin = (kind, settings) => ({
  apiVersion: 'builtin',
  kind,
  metadata: { name: 'a' },
  ...settings,
});
const target = { kind: 'ConfigMap', name: 'web' };
const addition = (key) => [{ op: 'add', path: `/data/${key}`, value: 'yes' }];

const MONOREPO = {
  'base/kustomization.yaml': '\ufeffresources:\r\n- web.yaml\r\n',
  'base/web.yaml': `\ufeff${toYaml(configMap('web', { text: 'a\nb\n' })).replaceAll('\n', '\r\n')}`,
  'extra/kustomization.yml': { kind: 'Component', patches: [{ path: 'patch.yaml', target }] },
  'extra/patch.yaml': addition('component'),
  'plugins/Kustomization': { resources: ['patch.yaml'] },
  'plugins/patch.yaml': builtin('PatchTransformer', { path: 'by-plugin.yaml', target }),
  'prod/kustomization.yaml': {
    namespace: 'prod',
    resources: ['../base/'],
    components: ['../extra'],
    patchesStrategicMerge: ['merge.yaml', toYaml(configMap('web', { inline: 'yes' }))],
    configMapGenerator: [{ name: 'made', files: ['key=data/file.txt'], envs: ['made.env'] }],
    transformers: [
      '../plugins',
      toYaml(
        builtin('LabelTransformer', {
          labels: { tier: 'front' },
          fieldSpecs: [{ path: 'metadata/labels', create: true }],
        }),
      ),
    ],
  },
  'prod/by-plugin.yaml': addition('plugin'),
  'prod/merge.yaml': configMap('web', { merged: 'yes' }),
  'prod/data/file.txt': 'content',
  'prod/made.env': 'A=1\n',
};

test('an overlay is built with its base, components, patches, generators and built-in transformers', async () => {
  const [made, web] = await render(MONOREPO, { path: 'prod' });
  expect(made.data).toEqual({ A: '1', key: 'content' });
  expect(web.metadata).toEqual({ name: 'web', namespace: 'prod', labels: { tier: 'front' } });
  expect(web.data).toEqual({
    text: 'a\nb\n',
    component: 'yes',
    inline: 'yes',
    merged: 'yes',
    plugin: 'yes',
  });
});

test("a word in a plugin's settings means what it does to kustomize", async () => {
  const [{ metadata }] = await render({
    'kustomization.yaml': { resources: ['web.yaml'], transformers: ['labels.yaml'] },
    'web.yaml': configMap('web'),
    'labels.yaml': `${toYaml(builtin('LabelTransformer'))}labels: { tracing: on }
fieldSpecs: [{ path: metadata/labels, create: true }]`,
  });
  expect(metadata.labels).toEqual({ tracing: 'on' });
});

test('a repository is trimmed to the files that the kustomization reaches, which stay as they are', () => {
  const others = {
    'README.md': '',
    'prod/unused.yaml': '',
    'dev/kustomization.yaml': 'not: [yaml',
  };
  expect(filesOfKustomization(treeOf({ ...MONOREPO, ...others }, 'prod'))).toEqual(
    treeOf(MONOREPO).files,
  );
});

test("kustomize's own error is reported without the temporary folder", async () => {
  const files = {
    'a/kustomization.yaml': { resources: ['../b'] },
    'b/kustomization.yaml': { resources: ['../a'] },
  };
  await expect(render(files, { path: 'a' })).rejects.toMatchObject({
    reason: 'RenderFailed',
    message: expect.stringMatching(
      /^kustomize could not render (?!.*slipway-render).*cycle detected/,
    ),
  });
});

/** Each place in which kustomize takes a path, with the files that put `path` there. */
const inKustomization = (fields) => ({ 'app/kustomization.yaml': fields });
const inPlugin = (field, plugin) => ({
  ...inKustomization({ [field]: ['p.yaml'] }),
  'app/p.yaml': plugin,
});
const PLACES = {
  ...Object.fromEntries(
    'resources bases components crds configurations patchesStrategicMerge generators transformers validators RESOURCES reſources'
      .split(' ')
      .map((field) => [field, (path) => inKustomization({ [field]: [path] })]),
  ),
  ...Object.fromEntries(
    ['patches', 'patchesJson6902', 'replacements'].map((field) => [
      field,
      (path) => inKustomization({ [field]: [{ path }] }),
    ]),
  ),
  openapi: (path) => inKustomization({ openapi: { path } }),
  "a generator's files": (path) =>
    inKustomization({ configMapGenerator: [{ files: [`key=${path}`] }] }),
  "a generator's envs": (path) => inKustomization({ secretGenerator: [{ envs: [path] }] }),
  "a generator's env": (path) => inKustomization({ secretGenerator: [{ env: path }] }),
  'a merge key': (path) => inKustomization(`<<: { resources: ["${path}"] }`),
  'a base': (path) => ({
    ...inKustomization({ resources: ['../b'] }),
    'b/kustomization.yaml': { resources: [path] },
  }),
  "a transformer's path": (path) => inPlugin('transformers', builtin('PatchTransformer', { path })),
  "a transformer's paths": (path) =>
    inPlugin('validators', builtin('PatchStrategicMergeTransformer', { paths: [path] })),
  "a transformer's replacements": (path) =>
    inPlugin('transformers', builtin('ReplacementTransformer', { replacements: [{ path }] })),
  "a generator plugin's files": (path) =>
    inPlugin('generators', builtin('SecretGenerator', { files: [path] })),
  'an inline transformer': (path) =>
    inKustomization({ transformers: [toYaml(builtin('PatchTransformer', { path }))] }),
};

describe('a kustomization stays within its source', () => {
  test.for(Object.keys(PLACES))('%s', async (place) => {
    const { url, requests } = await startListener(toYaml(configMap('remote')));
    const refusals = {
      [`${url}/a.yaml`]: 'rendering has no network',
      [`${url.toUpperCase()}/a.yaml`]: 'rendering has no network',
      '../../canary': 'outside the source',
      [import.meta.filename]: 'outside the source',
      'missing.yaml': 'neither a file of the source nor',
    };
    for (const [path, cause] of Object.entries(refusals)) {
      await expect(render(PLACES[place](path), { path: 'app' }), path).rejects.toThrow(cause);
    }
    expect(requests).toEqual([]);
  });

  test.for([
    'git@git.invalid:team/apps.git',
    'github.com/team/apps//base?ref=v1',
    'ssh://git.invalid/apps',
    'file:///apps',
    'https://user:hunter2@git.invalid/apps',
  ])('the remote base %s is refused, and no password is repeated', (base) => {
    const tree = treeOf(inKustomization({ resources: [base] }), 'app');
    expect(() => filesOfKustomization(tree)).toThrow(/^(?!.*hunter2).*rendering has no network/);
  });

  test.for([
    ['helmCharts', inKustomization({ helmCharts: [{ name: 'a' }] }), 'uses helmCharts'],
    [
      'the Helm plugin',
      inPlugin('generators', builtin('HelmChartInflationGenerator')),
      'uses a plugin',
    ],
    [
      'a function',
      inPlugin('transformers', { apiVersion: 'example.com/v1', kind: 'ExecTransformer' }),
      'uses a plugin',
    ],
    [
      'a List of plugins',
      inPlugin('transformers', builtin('List', { items: [] })),
      'uses a plugin',
    ],
    [
      "a patch to a plugin's settings",
      { ...inKustomization({ transformers: ['../p'] }), 'p/kustomization.yaml': { patches: [] } },
      'it may have only resources; remove "patches"',
    ],
    ['a kustomization of 3 MB', inKustomization(`# ${'x'.repeat(3e6)}`), 'is over the limit'],
    // The missing bracket shows that the text is refused before it is parsed.
    ['a million values', inKustomization(`a: [${'1,'.repeat(1e6)}`), '100,000 values'],
    [
      'a long path that is looked up again and again',
      {
        ...inKustomization({ resources: ['a/'.repeat(400)] }),
        [`app/${'a/'.repeat(400)}Kustomization`]: { crds: Array(3000).fill('Kustomization') },
      },
      'is over the limit',
    ],
  ])('%s is refused', ([, files, cause]) => {
    expect(() => filesOfKustomization(treeOf(files, 'app'))).toThrow(cause);
  });
});
