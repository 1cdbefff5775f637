// Fetches from a real Helm repository. The fetcher is called directly.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fetchSource } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import { SourceFolder } from '../../../src/delivery/sources/render/source-folder.ts';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { times } from '../../support/heavy-input.ts';
import { run } from '../../support/programs.ts';
import { tarGz } from '../../support/sources/archives.ts';
import {
  chartFiles,
  errorOf,
  fetcher,
  inFolder,
  stalled,
  TEAM,
} from '../../support/sources/fetching.ts';
import {
  hasRegistry,
  startHelmRepository,
  startRegistry,
  startWebServer,
} from '../../support/sources/servers.ts';

const credentials = { username: 'ci', password: 'hunter2' };
const chartAt = ({ url }, version?, chart = 'web') => ({ helm: { repo: url, chart, version } });
const indexOf = ({ folder }) => readFile(join(folder, 'index.yaml'), 'utf8');

test('a range chooses the version that the real helm chooses', async () => {
  await using charts = await startHelmRepository();
  const versions = [
    '0.2.3',
    '0.3.0',
    'v1.2.0',
    '1.2.5+b7',
    '1.3.0-rc.1',
    '1.10',
    '4.13.2',
    '4.13.10',
    '4.14.0-beta.1',
    '4.14.0',
    '5.0.0-rc.1',
  ];
  for (const version of versions) await charts.publish(chartFiles('web', version));
  const programs = await findPrograms(['helm']);
  const ranges = [
    '',
    '*',
    '4.13.x',
    '4.13',
    '4',
    'v4.13.2',
    '1.2.0',
    'v1.2.0',
    '1.2.5',
    '1.2.5+b7',
    '1.10',
    '1.x',
    '9.x',
    'latest',
    '^0.2',
    '^0.2.1',
    '~1.2',
    '~>1.2.0',
    '~1',
    '<=4.13',
    '<4.13',
    '>4.13 <5',
    '=>1, =<2',
    '>= 1.2, < 1.4',
    '1 - 4.13',
    '4.13.x, !=4.13.10',
    '>1, !=4.14.x',
    '0.x || 1.2.x',
    '1.x ||',
    '1.3.0-rc.1',
    '>=0.0.0-0',
    '>=1.2-0, <1.4-0',
    '>=1.0.0-0 <1.4.0',
    '>=1.0.0-0 <4.14.0',
    '^4.0.0-0',
    '~1.3.0-0',
    '~1.2.0-0',
    '>=4.0.0-0 <5',
    '4.x-0',
    '1.3.x-0',
    '*-0',
  ].flat();
  const [ours, theirs] = [{}, {}];
  for (const range of ranges) {
    const args = ['show', 'chart', 'web', `--repo=${charts.url}`, `--version=${range}`];
    const { stdout } = await run(programs.helm, args, {
      env: { HOME: charts.folder, XDG_CACHE_HOME: charts.folder },
    });
    theirs[range] = /^version: "?([^"\n]*)/m.exec(stdout)?.[1] ?? 'VersionNotFound';
    ours[range] = await fetcher()
      .resolve(chartAt(charts, range))
      .catch(({ reason }) => reason);
  }
  expect(theirs['4.13.x']).toBe('4.13.10');
  expect(ours).toEqual(theirs);
});

test('a team fetches a chart over TLS with credentials, and a check reads only the index', async () => {
  await using charts = await startHelmRepository({ credentials, tls: true });
  await charts.publish(chartFiles('web'));
  const { fetch, resolve } = fetcher(TEAM, {
    url: charts.url,
    credentials,
    caBundle: charts.caBundle,
  });
  const { files, ...rest } = await fetch(chartAt(charts));
  expect(rest).toEqual({ version: '1.0.0', path: '' });
  expect(Object.keys(files)).toEqual(['Chart.yaml', 'templates/map.yaml']);

  await charts.publish(chartFiles('web', '1.1.0'));
  charts.requests.length = 0;
  expect(await resolve(chartAt(charts, '1.x'))).toBe('1.1.0');
  expect(charts.requests).toMatchObject([{ url: '/index.yaml' }]);

  expect(await errorOf(fetch(chartAt(charts, '2.x')))).toEqual(
    stalled('VersionNotFound', '"1.1.0", "1.0.0"'),
  );
  expect(await errorOf(fetch(chartAt(charts, '', 'wbe')))).toEqual(
    stalled('SourceNotFound', 'no chart "wbe"'),
  );
  await charts.put({ 'web-1.1.0.tgz': tarGz(inFolder('web', chartFiles('web'))) });
  expect(await errorOf(fetch(chartAt(charts)))).toEqual(
    stalled('ChecksumMismatch', 'the index says'),
  );
});

test("a chart on another host needs a Repository for that host, and is sent none of the index's credentials", async () => {
  await using releases = await startHelmRepository();
  await using pages = await startWebServer({ credentials });
  await releases.publish(chartFiles('web'));
  await pages.put({
    'index.yaml': (await indexOf(releases)).replace('web-1', `${releases.url}/web-1`),
  });
  const own = { url: pages.url, credentials };
  expect(await errorOf(fetcher(TEAM, own).fetch(chartAt(pages)))).toEqual(
    stalled('SourceNotAllowed', `${releases.url}/web-1.0.0.tgz`),
  );
  await fetcher(TEAM, own, { url: releases.url }).fetch(chartAt(pages));
  expect(releases.requests).toMatchObject([{ url: '/web-1.0.0.tgz', authorization: undefined }]);
});

test('an index of 40 MB is read, and is not sent again while it is unchanged', async () => {
  await using charts = await startHelmRepository();
  await charts.publish(chartFiles('web'));
  const versions = times(
    400,
    (n) => `  - description: ${'a'.repeat(200)}\n    urls:\n    - a.tgz\n    version: 1.0.${n}\n`,
  ).join('');
  const others = times(400, (n) => `  chart-${n}:\n${versions}`).join('');
  const index = (await indexOf(charts)).replace('entries:\n', `entries:\n${others}`);
  expect(index.length).toBeGreaterThan(40e6);
  let sent = 0;
  charts.intercept = ({ url, headers }, response) => {
    if (url !== '/index.yaml') return false;
    if (headers['if-none-match'] === '"1"') return response.writeHead(304).end();
    sent++;
    return response
      .writeHead(200, { etag: '"1"', 'content-encoding': 'gzip' })
      .end(gzipSync(index));
  };
  expect(await fetcher().resolve(chartAt(charts))).toBe('1.0.0');
  expect((await fetcher().fetch(chartAt(charts))).version).toBe('1.0.0');
  expect(sent).toBe(1);
  expect(await errorOf(fetcher().resolve(chartAt(charts, '', 'wbe')))).toEqual(
    stalled('SourceNotFound'),
  );
});

describe('dependencies', () => {
  /** Serves a chart that has these dependencies, in an archive with other files. */
  async function publish(server, dependencies, more = {}) {
    const chart = inFolder('app', chartFiles('app', '1.0.0', { dependencies }));
    await server.put({ 'team/app.tgz': tarGz({ ...chart, ...more }) });
    return { http: { url: `${server.url}/team/app.tgz`, path: 'app' } };
  }
  const subchartsOf = ({ files }) =>
    Object.keys(files).flatMap((path) => /^app\/charts\/(.*)/.exec(path)?.[1] ?? []);

  test('are fetched at their locked version unless they are vendored, under the same rules', async () => {
    await using charts = await startHelmRepository();
    for (const version of ['1.0.0', '1.1.0']) await charts.publish(chartFiles('db', version));
    const db = { name: 'db', version: '1.x', repository: charts.url };
    const lock = (version) => ({
      'app/Chart.lock': JSON.stringify({ dependencies: [{ ...db, version }] }),
    });
    const { fetch } = fetcher();
    const team = fetcher(TEAM, { url: `${charts.url}/team` });

    expect(
      subchartsOf(await fetch(await publish(charts, [db, { ...db, alias: 'cache' }]))),
    ).toEqual(['db-1.1.0.tgz']);
    expect(subchartsOf(await fetch(await publish(charts, [db], lock('1.0.0'))))).toEqual([
      'db-1.0.0.tgz',
    ]);
    expect(await errorOf(fetch(await publish(charts, [db], lock('0.9.0'))))).toEqual(
      stalled('InvalidSource', 'helm dependency update'),
    );
    expect(await errorOf(team.fetch(await publish(charts, [db])))).toEqual(
      stalled('SourceNotAllowed', `${charts.url}/index.yaml`),
    );
    const vendored = { 'app/charts/any-name.tgz': tarGz(inFolder('db', chartFiles('db'))) };
    expect(subchartsOf(await team.fetch(await publish(charts, [db], vendored)))).toEqual([
      'any-name.tgz',
    ]);
  });

  test('come from a folder of the source, with their own, and from a registry, and helm renders them', async ({
    skip,
  }) => {
    skip(!(await hasRegistry()), 'there is no OCI registry');
    await using registry = await startRegistry();
    await using server = await startWebServer();
    await registry.pushChart(chartFiles('db'));
    const db = { name: 'db', version: '^1', repository: `${registry.ociURL}/charts` };
    const library = inFolder('lib', chartFiles('lib', '1.0.0', { dependencies: [db] }));
    const source = await publish(
      server,
      [{ name: 'lib', version: '1.x', repository: 'file://../lib' }],
      library,
    );
    const { options } = fetcher();
    await using folder = await SourceFolder.open(await fetchSource(source, options));
    const inputs = {
      releaseName: 'app',
      namespace: 'default',
      values: [],
      kubeVersion: 'v1.34.3',
      apiVersions: [],
      isUpgrade: false,
    };
    const objects = await folder.render(inputs, options.signal);
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(
      expect.arrayContaining(['app', 'db', 'lib']),
    );
  });

  test.each([
    ['file://../..', 'UnsafeSource'],
    ['file:///etc', 'InvalidSource'],
    ['file://.', 'SourceTooLarge'],
    ['@stable', 'InvalidSource'],
    ['s3://bucket', 'InvalidURL'],
    ['https://ci:hunter2@127.0.0.1:1', 'InvalidURL'],
  ])('at %s are refused', async (repository, reason) => {
    await using server = await startWebServer();
    const error = await errorOf(
      fetcher().fetch(await publish(server, [{ name: 'app', repository }])),
    );
    expect(error).toEqual(stalled(reason));
    expect(error.message).not.toContain('hunter2');
  });
});
