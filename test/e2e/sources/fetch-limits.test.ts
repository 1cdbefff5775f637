import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { times } from '../../support/heavy-input.ts';
import { tarGz } from '../../support/sources/archives.ts';
import {
  chartFiles,
  endlessly,
  errorOf,
  fetchArchive,
  fetcher,
  inFolder,
  stalled,
} from '../../support/sources/fetching.ts';
import { startWebServer } from '../../support/sources/servers.ts';

const MIB = 2 ** 20;

describe('too much is refused:', () => {
  const zeros = (mebibytes) => Buffer.alloc(mebibytes * MIB);
  const tooLarge = (limit) => stalled('SourceTooLarge', `limit of ${limit}`);

  test('an archive that expands to 10 GiB', async () => {
    const member = gzipSync(zeros(10));
    expect(await errorOf(fetchArchive(Buffer.concat(times(1024, () => member))))).toEqual(
      tooLarge('100 MiB'),
    );
  });

  test('a download that announces too much, or never ends', async () => {
    await using endless = await startWebServer();
    for (const headers of [{ 'content-length': 2 ** 40 }, {}]) {
      endless.intercept = endlessly(zeros(1), headers);
      expect(await errorOf(fetcher().fetch({ http: { url: endless.url } }))).toEqual(
        tooLarge('100 MiB'),
      );
    }
  });

  test('needed files over the limit, while others of that size do no harm', async () => {
    const archive = tarGz({ 'large/a.yaml': zeros(17), 'small/a.yaml': 'a: 1' });
    expect(await errorOf(fetchArchive(archive, { path: 'large' }))).toEqual(tooLarge('16 MiB'));
    expect((await fetchArchive(archive, { path: 'small' })).files).toEqual({
      'small/a.yaml': 'a: 1',
    });
  });

  test('links that multiply a folder', async () => {
    const levels = times(12, (level) =>
      times(10, (n) => [`d${level}/${n}`, { link: `../d${level + 1}` }]),
    );
    const files = { ...Object.fromEntries(levels.flat()), 'd12/a.yaml': 'a: 1' };
    expect(await errorOf(fetchArchive(files, { path: 'd0' }))).toEqual(tooLarge('100,000 files'));
  });

  test('archives in charts/ that are small only while they are packed', async () => {
    const packed = (name, more) => tarGz(inFolder(name, { ...chartFiles(name), ...more }));
    const inner = packed('inner', { data: zeros(9) });
    const chart = { 'charts/a.tgz': inner, 'charts/b.tgz': packed('b', { 'charts/c.tgz': inner }) };
    expect(await errorOf(fetchArchive(packed('web', chart)))).toEqual(tooLarge('16 MiB'));
    expect(
      await errorOf(
        fetchArchive(packed('web', { 'charts/a.tgz': packed('a', { '../../x': '' }) })),
      ),
    ).toEqual(stalled('UnsafeSource', 'charts/a.tgz'));
  });
});
