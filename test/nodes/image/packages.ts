import { existsSync, readFileSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../../src/common/digest.ts';
import { cacheFolder, inCache } from '../../../src/toolchain/cache.js';
import { unpackDebianPackages } from '../../../src/toolchain/debian.ts';
import { run } from '../../support/programs.ts';
import { exec } from '../exec.ts';

const PACKAGES = [
  'awscli',
  'busybox-static',
  'cloud-init',
  'conntrack',
  'containerd',
  'containernetworking-plugins',
  'iproute2',
  'iptables',
  'runc',
  'socat',
];

const RECIPE = digest(readFileSync(import.meta.filename, 'utf8'));

/** A folder whose `usr`, laid over the host's, has the programs of a machine but for Kubernetes. */
export const findPackages = () => inCache(`node-packages-${RECIPE}`, unpack);

async function unpack(root) {
  console.error(`Unpacking Debian's packages for the nodes into ${cacheFolder()}`);
  await unpackDebianPackages(PACKAGES, root);
  // The rest is what installing them would have done.
  for (const name of ['bin', 'sbin', 'lib'].filter((each) => existsSync(join(root, each)))) {
    await exec('cp', ['--archive', '--force', join(root, name), join(root, 'usr')]);
    await rm(join(root, name), { recursive: true });
  }
  for (const family of ['iptables', 'ip6tables']) {
    for (const suffix of ['', '-save', '-restore']) {
      await symlink('xtables-nft-multi', join(root, 'usr/sbin', family + suffix));
    }
  }
  // Otherwise every node compiles them as it boots. That is also what happens if this fails.
  const modules = join(root, 'usr/lib/python3/dist-packages');
  await run('/usr/bin/python3', ['-m', 'compileall', '-q', '-j0', modules]);
}
