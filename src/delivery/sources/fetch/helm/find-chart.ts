import type { SourceClient } from '../access/client.ts';
import { parseURL, urlUnder } from '../access/urls.ts';
import { verifyChecksum } from '../checksum.ts';
import type { FoundFile } from '../found.ts';
import { findInRegistry } from '../oci/artifact.ts';
import { quoted, shownURL } from '../quoting.ts';
import { bestVersion, versionNotFound } from '../version-ranges.ts';
import { fetchIndexEntries } from './repository-index.ts';

export interface ChartAddress {
  repo: URL;
  chart: string;
  /** A version or a range. The empty range has all stable versions. */
  version: string;
}

/** Finds a chart in a Helm repository or a registry. */
export async function findChart(
  client: SourceClient,
  { repo, chart, version: wanted }: ChartAddress,
): Promise<FoundFile> {
  if (repo.protocol === 'oci:') {
    return findInRegistry(client, urlUnder(repo, chart), { wanted, isChart: true });
  }
  const index = urlUnder(repo, 'index.yaml');
  const entries = await fetchIndexEntries(client, index, chart);
  const versions = entries.map(({ version }) => version);
  const best = bestVersion(versions, wanted);
  const entry = entries.find(({ version }) => version === best);
  const name = `chart ${quoted(chart)} in ${shownURL(repo)}`;
  if (!entry) throw versionNotFound(`${name} has no version`, wanted, versions);

  const what = `version ${quoted(entry.version)} of ${name}`;
  const download = async (maxBytes: number): Promise<Buffer> => {
    const url = parseURL(entry.url, `the URL of ${what}`, index);
    if (url.protocol === 'oci:') {
      return (await findListedInRegistry(client, url, entry.version)).download(maxBytes);
    }
    // Helm passes a repository's query on to the charts that the index names by a relative URL.
    if (!URL.canParse(entry.url)) url.search ||= repo.search;
    const archive = await (await client.send(url, { from: index })).read(maxBytes);
    if (entry.digest) await verifyChecksum(archive, entry.digest, { what, statedBy: 'the index' });
    return archive;
  };
  return { version: entry.version, what, download };
}

/** An index may list a chart as `oci://host/path:tag`. */
function findListedInRegistry(client: SourceClient, url: URL, version: string): Promise<FoundFile> {
  const [path = '', wanted = version] = url.pathname.split(':');
  return findInRegistry(client, new URL(`oci://${url.host}${path}`), { wanted, isChart: true });
}
