// No registry is in reach, so the images that kubeadm names are put together from the real programs.
import { mkdir, mkdtempDisposable, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { exec } from '../exec.ts';

/** The newest on conda-forge, and far older than kubeadm's own. */
export const ETCD_VERSION = '3.4.16';
export const COREDNS_VERSION = '1.8.4';
export const BUSYBOX_IMAGE = 'example.invalid/busybox:1';
/** kube-vip is not in reach. This holds no address, and only prints what its Pod was given. */
export const KUBE_VIP_STAND_IN = 'example.invalid/kube-vip-stand-in:1';
const SHOW_SETTINGS =
  'echo $address; grep "^- name:" /etc/kubernetes/admin.conf; cat /etc/hosts; exec pause';

/** Writes containerd's `store` with the images in it, and the name of the pause image. */
export async function buildContainerImages(
  version,
  { packages, server, etcd, coredns, proxies },
  folder,
) {
  const listing = ['config', 'images', 'list', `--kubernetes-version=${version}`];
  const names = (await exec(join(server, 'kubeadm'), listing)).split('\n');
  const nameOf = (program) => names.find((name) => name.includes(`/${program}:`));
  const retagged = (program, tag) => nameOf(program).replace(/:.*/, `:${tag}`);
  const controlPlane = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
  const images = [
    { name: BUSYBOX_IMAGE, layers: [] },
    { name: KUBE_VIP_STAND_IN, layers: [], entrypoint: ['sh', '-c', SHOW_SETTINGS] },
    { name: nameOf('pause'), layers: [], entrypoint: ['pause'] },
    { name: retagged('etcd', `${ETCD_VERSION}-0`), layers: ['etcd', 'etcdctl'] },
    {
      name: retagged('coredns', `v${COREDNS_VERSION}`),
      layers: ['coredns'],
      entrypoint: ['coredns'],
    },
    // During an upgrade a node runs another version's, which it would pull.
    ...Object.keys(proxies).map((tag) => ({
      name: retagged('kube-proxy', tag),
      layers: ['iptables', `kube-proxy-${tag}`],
    })),
    ...controlPlane.map((program) => ({ name: nameOf(program), layers: [program] })),
  ];

  await mkdir(folder);
  await using archive = await mkdtempDisposable(join(folder, 'archive-'));
  await exec('bash', [
    join(import.meta.dirname, 'layers.sh'),
    archive.path,
    packages,
    `etcd=${join(etcd, 'etcd')}`,
    `etcdctl=${join(etcd, 'etcdctl')}`,
    `coredns=${join(coredns, 'coredns')}`,
    ...controlPlane.map((program) => `${program}=${join(server, program)}`),
    ...Object.entries(proxies).map(
      ([tag, programs]) => `kube-proxy-${tag}=${join(programs, 'kube-proxy')}`,
    ),
  ]);
  const manifest = await Promise.all(
    images.map((image, index) => describe(image, archive.path, `${index}.json`)),
  );
  await writeFile(join(archive.path, 'manifest.json'), JSON.stringify(manifest));
  await importInto(join(folder, 'store'), archive.path, packages);
  await writeFile(join(folder, 'pause-image'), nameOf('pause'));
}

/** `archive` is a folder laid out like the output of `docker save`. */
async function importInto(store, archive, packages) {
  const file = `${archive}.tar`;
  await exec('tar', ['-C', archive, '-cf', file, '.']);
  const isolation = ['--net', '--pid', '--mount-proc', '--kill-child'];
  const script = join(import.meta.dirname, 'import.sh');
  await exec('unshare', [...isolation, 'bash', script, packages, file, store]);
  await rm(file);
}

/** Writes an image's configuration, and returns its entry in the manifest. */
async function describe({ name, layers, entrypoint }, archive, configFile) {
  const files = ['base', ...layers].map((layer) => `${layer}.tar`);
  const sums = await exec(
    'sha256sum',
    files.map((file) => join(archive, file)),
  );
  const config = {
    architecture: 'amd64',
    os: 'linux',
    config: { Env: ['PATH=/usr/local/bin:/usr/sbin:/bin'], Entrypoint: entrypoint },
    rootfs: { type: 'layers', diff_ids: sums.match(/^\w+/gm).map((sum) => `sha256:${sum}`) },
  };
  await writeFile(join(archive, configFile), JSON.stringify(config));
  return { Config: configFile, RepoTags: [name], Layers: files };
}
