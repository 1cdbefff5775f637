import { execFile } from 'node:child_process';
import { mkdtempDisposable, readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { digest } from '../common/digest.ts';
import { messageOf } from '../common/failures.ts';
import { cacheFolder, inCache } from './cache.js';
import { unpackDebianPackages } from './debian.ts';
import { onPath } from './programs.js';

const exec = promisify(execFile);

const SOURCE = fileURLToPath(new URL('./vcsim.go', import.meta.url));
const MODULE = 'github.com/vmware/govmomi/vcsim@v0.30.7';

/** The path of govmomi's vCenter simulator, which conda-forge does not have. */
export async function findVcsim(): Promise<string> {
  const name = `vcsim-${digest(await readFile(SOURCE, 'utf8'))}`;
  return onPath('vcsim') ?? join(await inCache(name, build), 'vcsim');
}

async function build(folder: string): Promise<void> {
  console.error(`Building the vCenter simulator into ${cacheFolder()}, which takes about a minute`);
  const failures = [];
  for (const method of [buildFromDebian, installWithGo]) {
    try {
      return await method(folder);
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  throw new Error(
    `the vCenter simulator could not be built from Debian's packages or with "go install". Put govmomi's vcsim on PATH, or install Go.\n${failures.join('\n')}`,
  );
}

async function buildFromDebian(folder: string): Promise<void> {
  await using root = await mkdtempDisposable(join(tmpdir(), 'slipway-vcsim-'));
  await unpackDebianPackages(
    ['golang-go', 'golang-github-vmware-govmomi-dev', 'golang-github-google-uuid-dev'],
    root.path,
  );
  // If Go is already installed, its compiler was not unpacked.
  const compiler = (await readdir(join(root.path, 'usr/lib'))).find((name) => /^go-\d/.test(name));
  const GOROOT = compiler && join(root.path, 'usr/lib', compiler);
  await exec(
    GOROOT ? join(GOROOT, 'bin/go') : 'go',
    ['build', '-o', join(folder, 'vcsim'), SOURCE],
    {
      env: {
        PATH: process.env.PATH,
        GOROOT,
        GOPATH: `${join(root.path, 'usr/share/gocode')}:/usr/share/gocode`,
        GOCACHE: join(root.path, 'cache'),
        GO111MODULE: 'off',
        CGO_ENABLED: '0',
      },
    },
  );
}

async function installWithGo(GOBIN: string): Promise<void> {
  await exec('go', ['install', MODULE], { env: { ...process.env, GOBIN } });
}
