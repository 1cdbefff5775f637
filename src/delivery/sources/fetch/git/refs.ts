// Finds the commit that `source.git.ref` means.
import { Stalled } from '../../../../common/failures.ts';
import { COMMIT_ID } from '../../address.ts';
import { shortId } from '../checksum.ts';
import { MAX_VERSIONS, tooManyVersions } from '../limits.ts';
import { quoted } from '../quoting.ts';
import { bestVersion, isRange, versionNotFound } from '../version-ranges.ts';
import type { Clone } from './clone.ts';

export interface GitTarget {
  /** Such as `refs/heads/main`. Undefined if the commit itself was asked for. */
  ref?: string;
  commit: string;
}

const TAGS = 'refs/tags/';

export const versionOf = ({ ref, commit }: GitTarget): string =>
  ref ? `${ref.replace(/^refs\/(heads|tags)\//, '')}@${shortId(commit)}` : shortId(commit);

export async function resolveRef(clone: Clone, wanted = 'HEAD'): Promise<GitTarget> {
  if (COMMIT_ID.test(wanted)) return { commit: wanted.toLowerCase() };
  if (wanted === 'HEAD') return resolveDefaultBranch(clone);
  if (/\p{C}/u.test(wanted)) throw noSuchRef(clone, wanted);

  const mayBeRange = isRange(wanted) && !/^[0-9a-f]{7,}$/i.test(wanted);
  const kinds = wanted.startsWith('refs/') ? [] : ['--heads', '--tags'];
  const patterns = [wanted, `${wanted}^{}`, ...(mayBeRange ? [`${TAGS}*`] : [])];
  const filter = [...kinds, '--', 'origin', ...patterns];
  const commits = commitsIn(await clone.run(['ls-remote', ...filter]), clone.what);
  const tags = [...commits.keys()].flatMap((ref) =>
    ref.startsWith(TAGS) ? ref.slice(TAGS.length) : [],
  );
  // As in git, a tag goes before a branch of the same name.
  const ref =
    [wanted, TAGS + wanted, `refs/heads/${wanted}`].find((name) => commits.has(name)) ??
    TAGS + (bestVersion(tags, wanted) ?? '');
  const commit = commits.get(ref);
  if (commit) return { ref, commit };

  if (mayBeRange) {
    throw versionNotFound(`${clone.what} has no branch or tag`, wanted, tags);
  }
  throw noSuchRef(clone, wanted);
}

const noSuchRef = ({ what }: Clone, wanted: string): Stalled =>
  new Stalled(
    'VersionNotFound',
    `${what} has no branch or tag ${quoted(wanted)}; name one that exists, or a commit by its full id`,
  );

async function resolveDefaultBranch(clone: Clone): Promise<GitTarget> {
  const output = await clone.run(['ls-remote', '--symref', 'origin', 'HEAD']);
  const commit = commitsIn(output, clone.what).get('HEAD');
  const [, ref = 'HEAD'] =
    /^ref: (refs\/heads\/[^\s\p{C}:*]{1,253})\tHEAD$/mu.exec(output.toString()) ?? [];
  if (commit) return { ref, commit };
  throw new Stalled(
    'VersionNotFound',
    `${clone.what} has no commit on its default branch; push one, or set source.git.ref`,
  );
}

/** By the ref's full name. An annotated tag is listed twice, the second time with its commit. */
function commitsIn(output: Buffer, what: string): Map<string, string> {
  const commits = new Map<string, string>();
  for (const [, id = '', ref = ''] of output
    .toString()
    .matchAll(/^([0-9a-f]{40,64})\t([^\s^:*]+)(?:\^\{\})?$/gm)) {
    if (commits.set(ref, id).size > MAX_VERSIONS) throw tooManyVersions(what);
  }
  return commits;
}
