import type { Source } from '../../../api/source.ts';
import type { SourceClient } from './access/client.ts';
import { parseURL } from './access/urls.ts';
import { sha256Of, shortId, verifyChecksum } from './checksum.ts';
import type { FoundFile } from './found.ts';
import { DOWNLOAD_LIMIT } from './limits.ts';
import { shownURL } from './quoting.ts';

/** A file's version is its checksum, so a file that has none stated is downloaded at once. */
export async function findWebFile(
  client: SourceClient,
  { url: text, sha256 }: NonNullable<Source['http']>,
): Promise<FoundFile> {
  const url = parseURL(text, 'source.http.url');
  const what = shownURL(url);
  const fetchContent = async (): Promise<Buffer> =>
    (await client.send(url)).read(DOWNLOAD_LIMIT.bytes);
  if (sha256 === undefined) {
    const content = await fetchContent();
    const version = `sha256:${shortId(await sha256Of(content))}`;
    return { version, what, download: () => Promise.resolve(content) };
  }
  await client.access.grantFor(url);
  const download = async (): Promise<Buffer> => {
    const content = await fetchContent();
    await verifyChecksum(content, sha256, { what, statedBy: 'source.http.sha256' });
    return content;
  };
  return { version: `sha256:${shortId(sha256.toLowerCase())}`, what, download };
}
