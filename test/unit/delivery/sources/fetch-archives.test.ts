import { hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { entriesIn } from '../../../../src/delivery/sources/fetch/helm/index-entries.ts';
import { tarGz } from '../../../support/sources/archives.ts';
import {
  chartFiles,
  errorOf,
  fetchArchive,
  inFolder,
  stalled,
} from '../../../support/sources/fetching.ts';

test("a file's version is its checksum, and a stated checksum must match", async () => {
  const content = Buffer.from('a: 1');
  const sha256 = hash('sha256', content);
  const version = `sha256:${sha256.slice(0, 12)}`;
  expect(await fetchArchive(content)).toMatchObject({ version });
  expect(await fetchArchive(content, { sha256: sha256.toUpperCase() })).toMatchObject({ version });
  expect(await errorOf(fetchArchive(Buffer.from('a: 2'), { sha256 }))).toEqual(
    stalled('ChecksumMismatch', sha256),
  );
});

describe('only what is rendered is returned', () => {
  const MONOREPO = {
    'README.md': 'Hello',
    'elsewhere/passwords': { link: '/etc/passwd' },
    'plain/README.md': 'Hello',
    'plain/.github/ci.yaml': 'on: push',
    'plain/a.yaml': 'a: 1',
    'plain/linked.yaml': { link: '../base/map.yaml' },
    'plain/hard.yaml': { link: './base/map.yaml', type: 'Link' },
    'plain/more': { link: '../shared' },
    'shared/b.json': '{}',
    'base/kustomization.yaml': 'resources: [map.yaml]',
    'base/map.yaml': 'kind: ConfigMap',
    'base/unused.yaml': 'kind: Secret',
    'prod/kustomization.yaml':
      'resources: [../base]\nconfigMapGenerator: [{ name: a, envs: [a.env] }]',
    'prod/a.env': 'A=1',
    ...inFolder('web', chartFiles('web')),
  };

  test.each(['plain', './plain/', '/plain'])(
    'of plain YAML in %s, with its links resolved',
    async (path) => {
      expect(await fetchArchive(MONOREPO, { path })).toEqual({
        version: expect.any(String),
        path: 'plain',
        files: inFolder('plain', {
          'a.yaml': 'a: 1',
          'linked.yaml': 'kind: ConfigMap',
          'hard.yaml': 'kind: ConfigMap',
          'more/b.json': '{}',
        }),
      });
    },
  );

  test('of a kustomization', async () => {
    const { files } = await fetchArchive(MONOREPO, { path: 'prod' });
    const needed = [
      'base/kustomization.yaml',
      'base/map.yaml',
      'prod/a.env',
      'prod/kustomization.yaml',
    ];
    expect(files).toEqual(Object.fromEntries(needed.map((path) => [path, MONOREPO[path]])));
  });

  test('of a chart, whose folder need not be named if there is no other', async () => {
    const files = inFolder('web', chartFiles('web'));
    expect((await fetchArchive(MONOREPO, { path: 'web' })).files).toEqual(files);
    const fromMacOS = { '._web': Buffer.from('00051607', 'hex'), ...files };
    expect(await fetchArchive(fromMacOS)).toMatchObject({ path: 'web', files });
  });

  test.each([
    ['none', stalled('PathNotFound', '"plain"')],
    ['plain/a.yaml', stalled('PathNotFound', 'is a file')],
    ['plain/../..', stalled('UnsafeSource', 'outside')],
    ['elsewhere', stalled('UnsafeSource', 'elsewhere/passwords')],
  ])('and the path %s is refused', async (path, expected) => {
    expect(await errorOf(fetchArchive(MONOREPO, { path }))).toEqual(expected);
  });
});

test.each([
  ['".."', { 'a/../../b.yaml': '' }, 'outside its folder'],
  ['a Windows ".."', { '..\\b.yaml': '' }, 'outside its folder'],
  ['".." in a long name', { [`${'a'.repeat(200)}/../../b.yaml`]: '' }, 'outside its folder'],
  ['an absolute path', { '/etc/a.yaml': '' }, 'outside its folder'],
  ['a link that climbs out', { 'a.yaml': { link: '../a.yaml' } }, 'leads outside'],
  ['a hard link that climbs out', { 'a/b.yaml': { link: '../c', type: 'Link' } }, 'leads outside'],
  [
    'links that climb out together',
    { 'z/up': { link: '..' }, a: { link: 'z/up/..' } },
    'leads outside',
  ],
  ['a file under a link', { a: { link: '/tmp' }, 'a/b.yaml': '' }, 'under a link'],
  ['a broken link', { 'a.yaml': { link: 'b.yaml' } }, 'does not exist'],
  ['a loop of links', { a: { link: 'b' }, b: { link: 'a' } }, 'back to itself'],
  ['a link to its own folder', { 'a/b': { link: '..' } }, 'back to itself'],
  ['a device', { 'a.yaml': { type: 'CharacterDevice' } }, 'not a file'],
  ['a sparse file', { 'a.yaml': { type: 'SparseFile' } }, 'not a file'],
  [
    'a kustomization that reads through a link',
    { 'kustomization.yaml': 'resources: [etc/hosts]', etc: { link: '/etc' } },
    'leads outside',
  ],
])('an archive with %s is refused', async (_, files, cause) => {
  expect(await errorOf(fetchArchive(files))).toEqual(stalled('UnsafeSource', cause));
});

test('a damaged archive is refused, and never taken for a smaller one', async () => {
  const archive = tarGz({ 'a.yaml': 'a: 1', 'b.yaml': 'b'.repeat(2000) });
  const cuts = [1024, 1100, 2000].map((length) =>
    gzipSync(gunzipSync(archive).subarray(0, length)),
  );
  for (const damaged of [archive.subarray(0, -9), ...cuts, gzipSync(archive), gzipSync('a: 1')]) {
    expect(await errorOf(fetchArchive(damaged))).toEqual(
      stalled('InvalidSource', 'not a whole tar.gz'),
    );
  }
});

describe("a Helm repository's index", () => {
  const INDEX = `apiVersion: v1
entries:
  my-web:
  - &first { version: 9.0.0, urls: [other.tgz] }
  web:
  - description: |
      Two lines.

      web: not a key
    urls:
    - web.tgz
    version: 1.10
  - version: 0.1.0
  zoo:
  - { version: 9.0.0, urls: [other.tgz] }
generated: today
`;
  const entries = { web: [{ version: '1.10', urls: ['web.tgz'] }] };

  test.each([
    ['as Helm writes it', INDEX],
    ['with a BOM and CRLF', `\uFEFF${INDEX.replaceAll('\n', '\r\n')}`],
    ['with other indentation', INDEX.replaceAll(/^ +/gm, '$&$&').replaceAll('- ', '-   ')],
    ['with an alias to another chart', INDEX.replace('- version: 0.1.0', '- other: *first')],
    ['as JSON', JSON.stringify({ apiVersion: 'v1', entries })],
  ])('is read %s', (_, text) => {
    expect(entriesIn(Buffer.from(text), 'web')).toEqual([{ version: '1.10', url: 'web.tgz' }]);
    expect(entriesIn(Buffer.from(text), 'none')).toEqual([]);
  });

  test('is told from a web page, and is not parsed if that would take too much memory', () => {
    expect(entriesIn(Buffer.from('<html>web</html>'), 'web')).toBe('NotAnIndex');
    expect(entriesIn(Buffer.from(`{"web": [${'{},'.repeat(600_000)}`), 'web')).toBe(
      'TooManyValues',
    );
  });
});
