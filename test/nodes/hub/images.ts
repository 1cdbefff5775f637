// Builds the images that the chart runs. No registry is in reach, so the images that users pull have stand-ins.
import { hash } from 'node:crypto';
import { readFileSync, realpathSync } from 'node:fs';
import { mkdir, mkdtempDisposable, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { inCache } from '../../../src/toolchain/cache.js';
import { unpackDebianPackages } from '../../../src/toolchain/debian.ts';
import { findCondaPackage, pinOf } from '../../../src/toolchain/programs.js';
import { projectPath } from '../../support/programs.ts';
import { startWebServer } from '../../support/sources/servers.ts';
import { exec } from '../exec.ts';
import { findPackages } from '../image/packages.ts';

export const SLIPWAY_REPOSITORY = 'example.invalid/slipway';
/** Two names of one image, which the chart takes for two builds. */
export const SLIPWAY_TAGS = ['first', 'second'];
export const TEMPORAL_IMAGE = 'example.invalid/temporal:stand-in';
const BASE_IMAGE = 'example.invalid/node:stand-in';

/** The archives that `buildImages` writes, in the format of `docker save`. */
export const archivesIn = (folder) => ({
  slipway: join(folder, 'slipway.tar'),
  temporal: join(folder, 'temporal.tar'),
});

/** Builds the project's Containerfile as it is. It downloads packages, so it cannot run in the tests' namespaces. */
export async function buildImages(folder) {
  console.error("Building Slipway's container image");
  await using scratch = await mkdtempDisposable(join(folder, 'build-'));
  const buildah = await buildahIn(scratch.path);
  const context = await standInContext(join(scratch.path, 'context'));
  const build = (tag, file, ...args) =>
    buildah(
      'build',
      '--isolation=chroot',
      '--network=host',
      '--pull=never',
      // By default buildah asks for higher limits than a container may have.
      '--ulimit=nofile=8192:8192',
      '--ulimit=nproc=8192:8192',
      `--tag=${tag}`,
      `--file=${file}`,
      ...args,
    );
  const recipe = (name) => join(import.meta.dirname, `${name}.Containerfile`);
  const registry = (await exec('npm', ['config', 'get', 'registry'])).trim();
  const slipway = `${SLIPWAY_REPOSITORY}:${SLIPWAY_TAGS[0]}`;

  await using releases = await startWebServer();
  const releaseArgs = await publishStandInReleases(releases);

  await build(TEMPORAL_IMAGE, recipe('temporal'), context);
  await build(BASE_IMAGE, recipe('base'), `--build-arg=NPM_REGISTRY=${registry}`, context);
  await build(
    slipway,
    projectPath('Containerfile'),
    `--build-arg=BASE_IMAGE=${BASE_IMAGE}`,
    ...releaseArgs,
    projectPath(''),
  );
  const archives = archivesIn(folder);
  await buildah('push', slipway, `docker-archive:${archives.slipway}:${slipway}`);
  await buildah('push', TEMPORAL_IMAGE, `docker-archive:${archives.temporal}:${TEMPORAL_IMAGE}`);
}

/** Serves conda-forge's helm and kustomize as their makers' releases. Returns the arguments that send a build there. */
async function publishStandInReleases(server) {
  const [helm, kustomize] = ['helm', 'kustomize'].map((name) => `v${pinOf(name).split('=')[1]}`);
  const releases = [
    ['helm', `helm-${helm}-linux-amd64.tar.gz`, 'linux-amd64/'],
    ['kustomize', `kustomize/${kustomize}/kustomize_${kustomize}_linux_amd64.tar.gz`, ''],
  ];
  const args = [];
  for (const [name, path, folder] of releases) {
    const archive = join(server.folder, path);
    await mkdir(dirname(archive), { recursive: true });
    await exec('tar', [
      '--create',
      '--use-compress-program=gzip -1',
      `--file=${archive}`,
      `--directory=${await findCondaPackage(pinOf(name))}`,
      `--transform=s|^|${folder}|`,
      name,
    ]);
    const prefix = `--build-arg=${name.toUpperCase()}`;
    args.push(
      `${prefix}_RELEASES=${server.url}`,
      `${prefix}_SHA256=${hash('sha256', readFileSync(archive))}`,
    );
  }
  return args;
}

const findTools = () =>
  inCache('mmdebstrap-and-netavark', (root) =>
    unpackDebianPackages(['mmdebstrap', 'netavark'], root),
  );

/** A buildah that keeps its images in `folder`, and whose mounts end with each command. */
async function buildahIn(folder) {
  const program = join(await findCondaPackage('buildah=1.43.0'), 'buildah');
  // buildah looks for netavark although the build uses this machine's network, and conda-forge's lacks it.
  const helpers = join(await findTools(), 'usr/lib/podman');
  const env = { TMPDIR: folder, CONTAINERS_HELPER_BINARY_DIR: helpers };
  const policy = join(folder, 'policy.json');
  await writeFile(policy, JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
  const storage = [
    '--storage-driver=overlay',
    `--root=${join(folder, 'images')}`,
    `--runroot=${join(folder, 'run')}`,
  ];
  return (command, ...args) =>
    exec(
      'unshare',
      ['--mount', program, ...storage, command, `--signature-policy=${policy}`, ...args],
      { env },
    );
}

/** The files that the two stand-ins are made of. */
async function standInContext(folder) {
  const sources = {
    'debian.tar': join(await findDebian(), 'debian.tar'),
    node: dirname(await findCondaPackage(pinOf('node'))),
    temporal: join(await findCondaPackage(pinOf('temporal')), 'temporal'),
    loader: '/lib64/ld-linux-x86-64.so.2',
    busybox: join(await findPackages(), 'usr/bin/busybox'),
  };
  await mkdir(folder);
  for (const [name, source] of Object.entries(sources)) {
    await exec('cp', ['--archive', realpathSync(source), join(folder, name)]);
  }
  const { NODE_EXTRA_CA_CERTS: authorities } = process.env;
  await writeFile(
    join(folder, 'extra-authorities.pem'),
    authorities ? readFileSync(authorities) : '',
  );
  return folder;
}

/** The least of Debian that has apt, as in `debian:bookworm-slim`. */
const findDebian = () =>
  inCache('debian-bookworm-with-apt', async (folder) => {
    await mkdir(folder);
    await exec(join(await findTools(), 'usr/bin/mmdebstrap'), [
      '--variant=apt',
      'bookworm',
      join(folder, 'debian.tar'),
    ]);
  });
