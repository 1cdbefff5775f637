// Charts and folders as people really keep them. The real helm says what a chart must give.
import { expect, test } from 'vitest';
import { fetchSource } from '../../../../src/delivery/sources/fetch/fetch-source.ts';
import { parseHelmignore } from '../../../../src/delivery/sources/fetch/helm/helmignore.ts';
import { parseDocuments, toYaml } from '../../../../src/kube/yaml.ts';
import { tarGz } from '../../../support/sources/archives.ts';
import {
  chartFiles,
  errorOf,
  fetcher,
  inFolder,
  stalled,
} from '../../../support/sources/fetching.ts';
import { chartOf, configMap, namesOf, render } from '../../../support/sources/render.ts';
import { startWebServer } from '../../../support/sources/servers.ts';

/** `content` is a file, or the files of an archive. */
async function fetched(content, path?) {
  await using server = await startWebServer();
  await server.put({ source: typeof content === 'string' ? content : tarGz(content) });
  const tree = await fetchSource(
    { http: { url: `${server.url}/source`, path } },
    fetcher().options,
  );
  return Object.fromEntries(tree.files);
}

test('quotes and brackets may go on at any indentation, and other texts stay as they are', async () => {
  const text = `
script: |
  echo "one [
  # it's
plain: a "b
  "c [d
list:
- args: [
  "a]", it's, # "
  {b: 'c''
d'}]
  "k": &x !!str "one \\"
two\\
three

four"
- - >-
    'kept
     deeper
  - [a,
b]
- own:
    |
   "text
   more
  next: {
}
`;
  const chart = chartOf({
    text,
    'templates/a.yaml': `${toYaml(configMap('a'))}data: {{ .Files.Get "text" | fromYaml | toJson }}`,
  });
  const [{ data }] = await render(chart);
  expect(data.list).toHaveLength(3);
  expect(parseDocuments(text, 'text')).toEqual([data]);
  expect(parseDocuments(text.replaceAll('\n', '\r\n'), 'text')).toEqual([data]);
  expect(() => parseDocuments('a: "one\n---\nb: two"', 'text')).toThrow('not valid YAML');
});

test.for([
  '\ufeff# Comment\r\n*.md\r\n ci/ \r\n/top\r\ndocs/*.p?g\r\n[a-c][^x]\r\n\\*\r\n*a*b*.txt',
  '!*[^d]',
])('the .helmignore %j leaves out what it does for helm', async (rules) => {
  const names = 'a.md x/b.md ci/a x/ci top x/top docs/a.png docs/x/a.png ab ax * 1a2b3b.txt ba.txt';
  const chart = chartOf({
    ...Object.fromEntries(names.split(' ').map((name) => [name, ''])),
    '.helmignore': rules.replace('\ufeff', ''),
    'templates/.a.yaml.swp': '{{',
    'templates/a.yaml': `${toYaml(configMap('a'))}data: {{ .Files | toJson }}`,
  });
  const [{ data }] = await render(chart);
  delete data['.helmignore'];
  const kept = await fetched({ ...chart, '.helmignore': rules });
  expect(Object.keys(kept).sort()).toEqual(
    [...Object.keys(data), 'Chart.yaml', 'templates/a.yaml'].sort(),
  );
});

test('a .helmignore that helm refuses is named, and one with many stars ends', async () => {
  expect(await errorOf(fetched(chartOf({ '.helmignore': '!README.md' })))).toEqual(
    stalled('InvalidSource', 'leaves out Chart.yaml'),
  );
  for (const rule of ['a/**', '[a', '[z-a]', 'a\\']) {
    expect(() => parseHelmignore(rule, 'it')).toThrow('which Helm does not accept');
  }
  expect(parseHelmignore(`${'*a'.repeat(50)}b`, 'it')('a'.repeat(500), false)).toBe(false);
});

test("what a chart ignores need not be usable, and a dependency's folder has only its own .helmignore", async () => {
  const dependencies = [{ name: 'lib', version: '1.x', repository: 'file://../lib' }];
  const files = await fetched(
    {
      ...inFolder('app', chartFiles('app', '1.0.0', { dependencies })),
      'app/.helmignore': 'docs/\nextra.yaml',
      'app/docs/theme': { link: '../../../elsewhere' },
      ...inFolder('lib', chartFiles('lib')),
      'lib/.helmignore': '*.orig',
      'lib/templates/map.yaml.orig': '{{',
      'lib/templates/extra.yaml': toYaml(configMap('extra')),
    },
    'app',
  );
  expect(namesOf(await render(files, { path: 'app' })).sort()).toEqual(['app', 'extra', 'lib']);
});

test.for(['kustomization.yaml', 'Kustomization', 'Chart.yaml'])(
  'a path above a %s is not taken for plain YAML',
  async (name) => {
    const files = { 'apps/map.yaml': '', [`apps/.old/${name}`]: '' };
    expect(Object.keys(await fetched(files, 'apps'))).toEqual(['apps/map.yaml']);
    expect(await errorOf(fetched({ ...files, [`apps/prod/${name}`]: '' }, 'apps'))).toEqual(
      stalled('InvalidSource', 'in "apps/prod"; set the path'),
    );
  },
);

test.for([
  ['\n\n<!DOCTYPE html>\n<title>Sign in</title>', 'is a web page'],
  ['PK\x03\x04', 'is an archive of another format'],
])('a URL that gives %j says what it is', async ([content, problem]) => {
  expect(await errorOf(fetched(content))).toEqual(stalled('InvalidSource', problem));
});
