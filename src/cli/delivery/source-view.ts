// How the commands show a Distribution's source.
import type { Distribution } from '../../api/distribution.ts';
import { asText } from '../../common/json.ts';
import { isApplication, type Deliverable } from '../../delivery/content/content.ts';
import { contentDigestOfPin } from '../../delivery/intent/pins-in-use.ts';
import { digestOfRevision } from '../../delivery/rollouts/revisions.ts';
import { describeSource } from '../../delivery/sources/address.ts';
import type { Row } from '../terminal/output.ts';

/** One word for what a Distribution delivers. */
export function contentKindOf({ spec: { source, resource } }: Distribution): string {
  if (source?.git) return 'Git';
  if (source?.oci) return 'OCI';
  if (source?.http) return 'HTTP';
  return source ? 'Chart' : asText(resource?.kind ?? 'Secret');
}

/** Cuts commit ids and digests to the length at which people quote them. */
export const shortVersion = (version: string | undefined): string | undefined =>
  version?.replaceAll(/\b([0-9a-f]{12})[0-9a-f]{28,}\b/g, '$1');

/** Undefined for a revision without a source, and for one whose files are no longer stored. */
export function versionOfRevision(
  object: Deliverable,
  revision: number | undefined,
): string | undefined {
  if (isApplication(object)) return undefined;
  const { rollout, source } = object.status ?? {};
  const digest = digestOfRevision(rollout, revision);
  return source?.pinned?.find(({ pin }) => contentDigestOfPin(pin) === digest)?.version;
}

/** Such as `2 (1.4.0)`. */
export function describeRevisionOf(object: Deliverable, revision: number): string {
  const version = shortVersion(versionOfRevision(object, revision));
  return version ? `${revision} (${version})` : String(revision);
}

/** Part of the output of `-o json`. */
export interface SourceSummary {
  address: string;
  version?: string;
  usesLookup?: boolean;
  checkFailure?: string;
}

export function sourceSummaryOf(object: Deliverable): SourceSummary | undefined {
  if (isApplication(object) || !object.spec.source) return undefined;
  const { version, usesLookup, checkFailure } = object.status?.source ?? {};
  return { address: describeSource(object.spec.source), version, usesLookup, checkFailure };
}

export function sourceRows(summary: SourceSummary | undefined): Row[] {
  if (!summary) return [];
  const { address, version, usesLookup, checkFailure } = summary;
  return [
    ['Address', address],
    ['Version', version ?? 'not fetched yet'],
    ...(checkFailure ? [['Last check', checkFailure]] : []),
    ...(usesLookup ? [['Note', 'The chart calls lookup, which finds nothing in Slipway']] : []),
  ];
}
