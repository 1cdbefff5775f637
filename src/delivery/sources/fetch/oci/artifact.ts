// Finds a chart, or an archive of manifests, in a registry.
import { Stalled } from '../../../../common/failures.ts';
import type { SourceClient } from '../access/client.ts';
import { shortId } from '../checksum.ts';
import type { FoundFile } from '../found.ts';
import { bestVersion, versionNotFound } from '../version-ranges.ts';
import { DIGEST, Registry, type OciManifest } from './registry.ts';

const CHART_LAYERS = [
  'application/vnd.cncf.helm.chart.content.v1.tar+gzip',
  'application/tar+gzip',
];
const FLUX_LAYER = 'application/vnd.cncf.flux.content.v1.tar+gzip';

/** A tag cannot hold the "+" of a version, so Helm writes "_". */
const tagOf = (version: string): string => version.replaceAll('+', '_');
const versionOf = (tag: string): string => tag.replaceAll('_', '+');

/** `wanted` is a tag, a digest or a range. The empty range has all stable versions. */
export async function findInRegistry(
  client: SourceClient,
  url: URL,
  { wanted, isChart }: { wanted: string; isChart: boolean },
): Promise<FoundFile> {
  const registry = await Registry.open(client, url);
  const { tag, manifest } = await resolve(registry, wanted);
  const name = isChart ? versionOf(tag) : tag;
  const version = `${DIGEST.test(tag) ? 'sha256:' : `${name}@`}${shortId(manifest.digest)}`;
  const what = `${registry.what} at ${version}`;

  const types = isChart ? CHART_LAYERS : [FLUX_LAYER, ...CHART_LAYERS];
  const layer =
    manifest.layers.find(({ mediaType }) => types.some((type) => type === mediaType)) ??
    (isChart ? undefined : manifest.layers[0]);
  if (!layer) {
    const [kind, command] = isChart
      ? ['a Helm chart', 'helm push']
      : ['an artifact with a layer', 'flux push artifact'];
    throw new Stalled(
      'InvalidSource',
      `${what} is not ${kind}; name one that was made with "${command}"`,
    );
  }
  return { version, what, download: (maxBytes) => registry.fetchLayer(layer, maxBytes) };
}

async function resolve(
  registry: Registry,
  wanted: string,
): Promise<{ tag: string; manifest: OciManifest }> {
  const named = await registry.fetchManifest(tagOf(wanted));
  if (named) return { tag: tagOf(wanted), manifest: named };
  const versions = (await registry.listTags()).map(versionOf);
  const best = bestVersion(versions, wanted);
  const manifest = best && (await registry.fetchManifest(tagOf(best)));
  if (manifest) return { tag: tagOf(best), manifest };
  throw versionNotFound(
    `${registry.what} has no ${DIGEST.test(wanted) ? 'digest' : 'tag'}`,
    wanted,
    versions,
  );
}
