// Downloads one commit, and lists its files.
import { Stalled } from '../../../../common/failures.ts';
import { FileTree, LEADS_NOWHERE, type Unusable } from '../files/file-tree.ts';
import { MAX_PATH_LENGTH } from '../limits.ts';
import { GitFailed, type Clone } from './clone.ts';
import { versionOf, type GitTarget } from './refs.ts';

const SHA1_LENGTH = 40;
const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules'];
const [LINK_MODE, SUBMODULE_MODE] = ['120000', '160000'];

const SUBMODULE: Unusable = {
  type: 'unusable',
  reason: 'InvalidSource',
  problem:
    'lies in a Git submodule, which Slipway does not fetch; copy its files into the repository, or make it a source of its own',
};

/** Returns the target as it was fetched, since a branch may have moved meanwhile. */
export async function downloadCommit(clone: Clone, { ref, commit }: GitTarget): Promise<GitTarget> {
  const format = commit.length === SHA1_LENGTH ? 'sha1' : 'sha256';
  await clone.run(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
  try {
    await clone.run([...FETCH, '--depth=1', '--', 'origin', ref ?? commit]);
  } catch (error) {
    if (ref || !(error instanceof GitFailed)) throw error;
    if (error.lacksCommit) throw noSuchCommit(clone, commit);
    // Some servers hand out only the tips of branches, so the commit is looked for in the whole history.
    await clone.run([...FETCH, 'origin', '+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']);
  }
  const found = await clone.run(
    ['cat-file', '--batch-check'],
    `${ref ? 'FETCH_HEAD' : commit}^{commit}\n`,
  );
  const [id = '', type] = found.toString().split(' ');
  if (type === 'commit') return { ref, commit: ref ? id : commit };
  throw noSuchCommit(clone, commit);
}

const noSuchCommit = ({ what }: Clone, commit: string): Stalled =>
  new Stalled(
    'VersionNotFound',
    `${what} has no commit ${commit}; correct source.git.ref, or push the commit`,
  );

/** The contents of files are read only when they are asked for. */
export async function treeOf(clone: Clone, target: GitTarget): Promise<FileTree> {
  const read = (ids: string[]): Promise<Buffer[]> => readObjects(clone, ids);
  const tree = new FileTree(`${clone.what} at ${versionOf(target)}`, clone.signal, read);
  const listing = (await clone.run(['ls-tree', '-r', '-z', '--long', target.commit])).toString();
  const links: { path: string; id: string }[] = [];
  for (const [, mode, id = '', size, path = ''] of listing.matchAll(
    /(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g,
  )) {
    await tree.giveWay();
    if (mode === SUBMODULE_MODE) tree.add(path, SUBMODULE);
    else if (mode !== LINK_MODE) tree.add(path, { type: 'file', size: Number(size), content: id });
    else if (Number(size) > MAX_PATH_LENGTH) tree.add(path, LEADS_NOWHERE);
    else links.push({ path, id });
  }
  const targets = links.length > 0 ? await read(links.map(({ id }) => id)) : [];
  for (const [index, { path }] of links.entries()) {
    await tree.giveWay();
    tree.add(path, { type: 'link', target: String(targets[index]) });
  }
  return tree;
}

async function readObjects(clone: Clone, ids: string[]): Promise<Buffer[]> {
  const output = await clone.run(['cat-file', '--batch=%(objectsize)'], `${ids.join('\n')}\n`);
  let offset = 0;
  return ids.map((id) => {
    const start = output.indexOf('\n', offset) + 1;
    const size = Number(output.toString('latin1', offset, start));
    if (start === 0 || !Number.isInteger(size)) {
      throw new Error(`${clone.what} did not send object ${id}`);
    }
    offset = start + size + 1;
    return output.subarray(start, start + size);
  });
}
