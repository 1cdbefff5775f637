import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const cacheFolder = () =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'slipway');

/**
 * The path of a folder in the user's cache, which `build` creates if it is not there. Conda
 * environments cannot be moved, so each folder is built in place and published by a link. An
 * interrupted build is then never used, and two builds at once do not disturb each other.
 * @param {string} name
 * @param {(folder: string) => Promise<unknown>} build
 */
export async function inCache(name, build) {
  const link = join(cacheFolder(), name);
  if (existsSync(link)) return link;
  const folder = `${link}.${Date.now().toString(36)}${process.pid}`;
  await mkdir(cacheFolder(), { recursive: true });
  try {
    await build(folder);
    if (!existsSync(link)) await rm(link, { force: true });
    await symlink(folder, link);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  }
  return link;
}
