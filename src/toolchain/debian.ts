import { execFile } from 'node:child_process';
import { mkdir, mkdtempDisposable, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const exec = promisify(execFile);

/**
 * Unpacks Debian packages into `root`, with those of their dependencies that this machine lacks.
 * Nothing is installed, so it needs no privileges and starts no service.
 */
export async function unpackDebianPackages(names: string[], root: string): Promise<void> {
  await using scratch = await mkdtempDisposable(join(tmpdir(), 'slipway-apt-'));
  const [lists, downloads] = [join(scratch.path, 'lists'), join(scratch.path, 'downloads')];
  for (const folder of [join(lists, 'partial'), downloads, root]) {
    await mkdir(folder, { recursive: true });
  }
  const settings = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${scratch.path}`,
    'Debug::NoLocking=1',
  ];
  const apt = (...args: string[]): Promise<{ stdout: string }> =>
    exec('apt-get', [...settings.flatMap((setting) => ['-o', setting]), ...args], {
      cwd: downloads,
    });

  await apt('update');
  const { stdout: plan } = await apt('install', '--simulate', '--no-install-recommends', ...names);
  const missing = [...plan.matchAll(/^Inst (\S+)/gm)].flatMap(([, name]) => name ?? []);
  await apt('download', ...new Set([...names, ...missing]));
  for (const file of await readdir(downloads)) {
    await exec('dpkg-deb', ['--extract', join(downloads, file), root]);
  }
}
