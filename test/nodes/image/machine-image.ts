import { readdirSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../../src/common/digest.ts';
import { cacheFolder, inCache } from '../../../src/toolchain/cache.js';
import { findCondaPackage } from '../../../src/toolchain/programs.js';
import { buildContainerImages, COREDNS_VERSION, ETCD_VERSION } from './container-images.ts';
import { findPackages } from './packages.ts';

/** Their images are built before the tests start, since nothing can be downloaded from in there. */
export const KUBERNETES_VERSIONS = ['v1.33.4', 'v1.34.3'];

/** In the name of each image, so that a change to how they are built makes new ones. */
const RECIPE = digest(
  readdirSync(import.meta.dirname).map((file) =>
    readFileSync(join(import.meta.dirname, file), 'utf8'),
  ),
);

/** What an AMI or a template is to a real machine: a folder of `packages`, `kubernetes` and `containers`. */
export const findMachineImage = (version) =>
  inCache(`node-image-${version}-${RECIPE}`, (folder) => build(version, folder));

async function build(version, folder) {
  const packages = await findPackages();
  const server = await findCondaPackage(`kubernetes-server=${version.slice(1)}`);
  const client = await findCondaPackage(`kubernetes-client=${version.slice(1)}`);
  const etcd = await findCondaPackage(`etcd=${ETCD_VERSION}`);
  const coredns = await findCondaPackage(`coredns=${COREDNS_VERSION}`);
  console.error(`Building the machine image of ${version} into ${cacheFolder()}`);

  await mkdir(join(folder, 'kubernetes'), { recursive: true });
  await symlink(packages, join(folder, 'packages'));
  const programs = { kubeadm: server, kubelet: server, kubectl: client, etcdctl: etcd };
  for (const [name, source] of Object.entries(programs)) {
    await copyFile(join(source, name), join(folder, 'kubernetes', name));
  }
  const proxies = {};
  for (const each of KUBERNETES_VERSIONS) {
    proxies[each] = await findCondaPackage(`kubernetes-server=${each.slice(1)}`);
  }
  const sources = { packages, server, etcd, coredns, proxies };
  await buildContainerImages(version, sources, join(folder, 'containers'));
}
