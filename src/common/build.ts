// A build is one exact state of Slipway's code. Only the build that the hub records does any work.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { digest } from './digest.ts';

export const VERSION = manifest.version;

/** A package stores its build name in this file, since it lacks the sources that the name is made from. */
export const BUILD_FILE = 'build-name.txt';

const ROOT = join(import.meta.dirname, '../..');
const SOURCE_FOLDERS = ['activities', 'src', 'temporal', 'workers', 'workflows'];
/** These run in neither a worker nor a watcher. */
const NOT_SERVED = /^src\/(cli|sandbox|toolchain)\//;

/** A name becomes part of task queues' names, and of queries for them. */
export const isBuildName = (name: string): boolean => /^[\w.+-]{1,63}$/.test(name);

/** The version and a digest of the sources, such as `0.4.0-3fa9c1d27e`. */
export function buildOfSources(root = ROOT): string {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map(
      (file) => `${folder}/${file}`,
    ),
  )
    .filter((path) => path.endsWith('.ts') && !NOT_SERVED.test(path))
    .toSorted()
    .map((path) => [path, readFileSync(join(root, path), 'utf8')]);
  return `${VERSION}-${digest([manifest.dependencies, sources]).slice(0, 10)}`;
}

/** The build of this process. The chart cannot know what is in an image, so it names the build in SLIPWAY_BUILD. */
export function ownBuild(env = process.env): string {
  const named = env.SLIPWAY_BUILD;
  if (named && !isBuildName(named)) {
    throw new Error(
      `SLIPWAY_BUILD is ${JSON.stringify(named)}; give at most 63 letters, digits and ".+-_", or unset it`,
    );
  }
  const packaged = join(ROOT, BUILD_FILE);
  return named || (existsSync(packaged) ? readFileSync(packaged, 'utf8') : buildOfSources());
}

/** The plain manifests record only a version, which stands for every build of it. */
export const isCurrent = (own: string, recorded: string): boolean =>
  recorded === own || recorded === VERSION;
