// These run the real helm. The limits are tested in test/e2e/delivery/render-limits.test.ts.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { usesLookup } from '../../../../src/delivery/sources/render/lookup.ts';
import { selfContainedSchema } from '../../../../src/delivery/sources/render/values-schema.ts';
import { parseDocuments, toYaml } from '../../../../src/kube/yaml.ts';
import { findPrograms } from '../../../../src/toolchain/programs.js';
import { run } from '../../../support/programs.ts';
import { tarGz, writeFiles } from '../../../support/sources/archives.ts';
import { fetcher } from '../../../support/sources/fetching.ts';
import {
  chartOf,
  configMap,
  namesOf,
  render,
  startListener,
  treeOf,
} from '../../../support/sources/render.ts';
import { startHelmRepository } from '../../../support/sources/servers.ts';

const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, file]) => [`${folder}/${name}`, file]));
const packed = (files) => tarGz(under('any', files));
const withSpec = (spec) =>
  `apiVersion: example.com/v1\nkind: Report\nmetadata: { name: a }\nspec:\n${spec}\n`;

/** Runs `helm template` as a person would, with `others` beside the chart. */
async function helmTemplate(chart, others = {}) {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'slipway-chart-'));
  await writeFiles(folder.path, { ...under('chart', chart), ...others });
  const flags = Object.keys(others).map((name) => `--values=${join(folder.path, name)}`);
  const { helm } = await findPrograms(['helm']);
  const args = ['template', 'shop', join(folder.path, 'chart'), ...flags];
  return await run(helm, args, { env: { KUBECONFIG: '/dev/null' } });
}

test("a chart gets its release and the cluster's version and APIs, and gives its CRDs and hooks too", async () => {
  const hook = {
    ...configMap('hook'),
    metadata: { name: 'hook', annotations: { 'helm.sh/hook': 'test' } },
  };
  const chart = chartOf({
    'crds/a.yaml': toYaml({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'crd' },
    }),
    'templates/hook.yaml': `\ufeff---\n# Empty\n---\n${toYaml(hook)}`.replaceAll('\n', '\r\n'),
    'templates/a.yaml': withSpec(`
  release: {{ .Release.Namespace }}/{{ .Release.Name }}
  version: {{ .Capabilities.KubeVersion.Version }}
  has: {{ .Capabilities.APIVersions.Has "group-4999.example.com/v1/Kind" }}
  isUpgrade: twice
  isUpgrade: {{ .Release.IsUpgrade }}
  found: {{ lookup "v1" "Namespace" "" "default" | toJson }}
  address: {{ getHostByName "localhost" | quote }}`),
  });
  const apiVersions = Array.from({ length: 5000 }, (_, n) => `group-${n}.example.com/v1/Kind`);
  const objects = await render(under('-charts/--help', chart), {
    path: '-charts/--help',
    kubeVersion: 'v1.31.2-eks-1',
    apiVersions: ['"unclosed', ...apiVersions],
    isUpgrade: true,
  });
  expect(namesOf(objects)).toEqual(['crd', 'a', 'hook']);
  expect(objects[1].spec).toEqual({
    release: 'store/shop',
    version: 'v1.31.2-eks-1',
    has: true,
    isUpgrade: true,
    found: {},
    address: '',
  });
});

test('values are merged and printed as by "helm template --values"', async () => {
  const chart = chartOf({
    'values.yaml': 'removed: 1\nmap: { own: 1 }',
    'templates/a.yaml': withSpec(`
  json: {{ toJson .Values | b64enc }}
  printed: "{{ .Values.big }} {{ .Values.huge }} {{ .Values.small }} {{ int64 .Values.big }}"`),
  });
  const values = [
    {
      big: 10_000_000,
      huge: 2 ** 53 - 1,
      small: 3,
      map: { a: 1, list: [1, 2] },
      texts: ['yes', '010', '😀\n---\n'],
    },
    { removed: null, map: { list: [3] } },
  ];
  const { stdout } = await helmTemplate(chart, {
    '1.yaml': toYaml(values[0]),
    '2.yaml': toYaml(values[1]),
  });
  expect(await render(chart, { values })).toEqual(parseDocuments(stdout, 'the output'));
});

test('a value keeps the characters that YAML would refuse or fold', async () => {
  const text = 'a\u0085 b\u2028\u007f\0';
  const chart = chartOf({ 'templates/a.yaml': withSpec('  text: {{ b64enc .Values.text }}') });
  const [{ spec }] = await render(chart, { values: [{ text }] });
  expect(Buffer.from(spec.text, 'base64').toString()).toBe(text);
});

test.for([
  [
    'a template that fails',
    {},
    /^helm could not render the source: .*\(web\/templates\/a.yaml:1:3\): set the host$/,
  ],
  ['a release name like a flag', { releaseName: '--help' }, /release name "--help": invalid/],
])('%s stalls with the cause', async ([, inputs, message]) => {
  const chart = chartOf({ 'templates/a.yaml': '{{ required "set the host" .Values.host }}' });
  await expect(render(chart, inputs)).rejects.toMatchObject({
    reason: 'RenderFailed',
    message: expect.stringMatching(message),
  });
});

describe('a schema of values', () => {
  async function startBait() {
    const folder = await mkdtempDisposable(join(tmpdir(), 'slipway-canary-'));
    const canary = join(folder.path, 'canary.json');
    await writeFile(canary, '{ "const": "the canary" }');
    return { ...(await startListener('{}')), canary, [Symbol.asyncDispose]: () => folder.remove() };
  }
  const withSchema = (name, schema, files) =>
    chartOf(
      { 'values.yaml': 'a: 1\nb: 1', 'values.schema.json': JSON.stringify(schema), ...files },
      name,
    );

  test('makes Helm itself call a server and quote a file', async () => {
    await using bait = await startBait();
    const properties = { a: { $ref: `${bait.url}/a` }, b: { $ref: `file://${bait.canary}` } };
    expect((await helmTemplate(withSchema('web', { properties }))).stderr).toContain('the canary');
    expect(bait.requests).toEqual(['/a']);
  });

  test('reaches no server and no file, from a chart or from any dependency', async () => {
    await using bait = await startBait();
    const { url, canary } = bait;
    const ofA = (a, rest) => ({ properties: { a }, ...rest });
    const schemas = [
      ofA({ $ref: `${url}/a` }),
      ofA({ $ref: `file://${canary}` }),
      ofA({ $ref: canary.slice(1) }),
      ofA({ $dynamicRef: `${url}/dynamic` }),
      ofA({ $ref: 'relative' }, { $id: `${url}/id/` }),
      ofA(
        { $ref: 'old' },
        { $schema: 'http://json-schema.org/draft-04/schema#', id: `${url}/id/` },
      ),
      ofA({ $ref: '#/default' }, { default: { $ref: `${url}/default` } }),
      ofA({ oneOf: [{ $ref: `${url}/choice` }, { type: 'integer' }] }),
      { $schema: `${url}/meta` },
    ];
    const all = (prefix) =>
      Object.assign(
        {},
        ...schemas.map((schema, n) =>
          under(`charts/${prefix}${n}`, withSchema(`${prefix}${n}`, schema)),
        ),
      );
    const deep = `templates/${'long-'.repeat(30)}.yaml`;
    const inner = chartOf({ ...all('inner'), [deep]: toYaml(configMap('inner')) }, 'inner');
    const outer = withSchema('outer', schemas[0], { 'charts/inner-1.0.0.tgz': packed(inner) });
    const fromWindows = Object.entries(withSchema('windows', schemas[1])).map(([name, file]) => [
      `w\\.\\${name}`,
      file,
    ]);
    const chart = withSchema('web', schemas[1], {
      ...all('own'),
      // This does not apply within an archive.
      '.helmignore': 'long-*',
      'charts/outer-1.0.0.tgz': packed(outer),
      'charts/windows-1.0.0.tgz': tarGz(Object.fromEntries(fromWindows)),
    });
    expect(namesOf(await render(chart))).toEqual(['inner']);
    expect(bait.requests).toEqual([]);
  });

  test('still checks what it says itself', async () => {
    const schema = {
      $id: 'https://schemas.invalid/chart.json',
      properties: {
        a: { $ref: 'text.json' },
        b: { $ref: '#/$defs/flag' },
        c: { $ref: 'other.json' },
      },
      $defs: { text: { $id: 'text.json', type: 'string' }, flag: { type: 'boolean' } },
    };
    const { message } = await render(withSchema('web', schema)).catch((error) => error);
    expect(message).toContain("at '/a': got number, want string");
    expect(message).toContain("at '/b': got number, want boolean");
  });

  test('with too many values is refused before it is parsed', () => {
    const unclosed = Buffer.from(`[${'{},'.repeat(300_000)}`);
    expect(() => selfContainedSchema(unclosed, 'the schema')).toThrow('250,000 values');
  });

  test('is left as it is if it refers to nothing else, and refused if it cannot be read', () => {
    const own = Buffer.from(
      '\ufeff{ "maximum": 9223372036854775807, "properties": { "$ref": { "$ref": "#/a" } } }',
    );
    expect(selfContainedSchema(own, 'values.schema.json')).toBe(own);
    expect(() => selfContainedSchema(Buffer.from('{} {}'), 'values.schema.json')).toThrow(
      'is not valid JSON',
    );
  });
});

test.for([
  ['points outside its folder', () => tarGz({ 'a/../../b': '' })],
  ['is over the limit', () => packed({ zeros: Buffer.alloc(17 * 2 ** 20) })],
  [
    'are nested more than 10 deep',
    () =>
      Array(12)
        .fill()
        .reduce((inner) => packed({ 'charts/a.tgz': inner }), packed({ a: '' })),
  ],
])('packed dependencies are refused: %s', async ([cause, archive]) => {
  await expect(render(chartOf({ 'charts/a.tgz': archive() }))).rejects.toThrow(cause);
});

test("a packaged chart's .helmignore hides nothing of its dependencies", async () => {
  await using charts = await startHelmRepository();
  const dependency = chartOf({ 'templates/tests/a.yaml': toYaml(configMap('kept')) }, 'db');
  await charts.publish(
    chartOf({ '.helmignore': 'tests/', 'charts/db-1.0.0.tgz': packed(dependency) }),
  );
  const sources = [
    { helm: { repo: charts.url, chart: 'web' } },
    { http: { url: `${charts.url}/web-1.0.0.tgz` } },
  ];
  for (const source of sources) {
    const { files, path } = await fetcher().fetch(source);
    expect(namesOf(await render(files, { path }))).toEqual(['kept']);
  }
});

describe('usesLookup', () => {
  const CALL = '{{ lookup "v1" "Secret" "a" "b" }}';

  test.for([
    [CALL, true],
    ['{{- $old := (lookup "v1" "Secret" "a" "b").data -}}', true],
    [`# ${CALL}`, true],
    ['{{ print "}}\\"" `"` \'"\' (lookup\n"v1") }}', true],
    ['# Uses lookup\nkey: {{ .Values.a }} lookup', false],
    [`{{/* ${CALL} */}}{{- /* lookup "v1" */ -}}`, false],
    ['{{ include "common.lookup" . }} {{ print `lookup` "a\\" lookup" }}', false],
    ['{{ .Values.lookup }} {{ $lookup := 1 }} {{ nslookup }} {{ lookups }}', false],
    ['{{ "never closed lookup', false],
  ])('%j: %s', async ([template, expected]) => {
    expect(await usesLookup(treeOf(chartOf({ 'templates/_helpers.tpl': template })))).toBe(
      expected,
    );
  });

  test.for([
    ['a dependency', { 'charts/a/templates/a.yaml': CALL }, true],
    [
      'a packed dependency of a packed one',
      { 'charts/a.tgz': packed({ 'charts/b.tgz': packed({ 'templates/a.yaml': CALL }) }) },
      true,
    ],
    ['the README', { 'README.md': CALL }, false],
  ])('looks at templates: %s', async ([, files, expected]) => {
    expect(await usesLookup(treeOf(under('web', chartOf(files)), 'web'))).toBe(expected);
  });
});
