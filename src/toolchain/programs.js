import { execFile } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { cacheFolder, inCache } from './cache.js';

const exec = promisify(execFile);

const KUBERNETES_SERVER = 'kubernetes-server=1.34.3';
const KUBERNETES_FROM_1_33 = /v1\.(3[3-9]|[4-9]\d)\./;

/** For each program: the conda-forge pin, and what a suitable copy prints when given `probe`. */
const PROGRAMS = {
  node: { pin: 'nodejs=24.16.0', probe: ['--version'], suitable: /^v(2[4-9]|[3-9]\d)\./ },
  temporal: {
    pin: 'temporalio-cli=1.7.0',
    probe: ['--version'],
    suitable: /Server 1\.(3[1-9]|[4-9]\d)\./,
  },
  etcd: { pin: 'etcd=3.4.16', probe: ['--version'], suitable: /etcd Version: 3\.[4-9]\./ },
  'kube-apiserver': {
    pin: KUBERNETES_SERVER,
    probe: ['--version'],
    suitable: KUBERNETES_FROM_1_33,
  },
  'kube-controller-manager': {
    pin: KUBERNETES_SERVER,
    probe: ['--version'],
    suitable: KUBERNETES_FROM_1_33,
  },
  kubeadm: { pin: KUBERNETES_SERVER, probe: ['version'], suitable: /GitVersion:"v1\.34\./ },
  kubectl: {
    pin: 'kubernetes-client=1.34.3',
    probe: ['version', '--client'],
    suitable: KUBERNETES_FROM_1_33,
  },
  helm: { pin: 'kubernetes-helm=4.2.0', probe: ['version', '--short'], suitable: /^v4\./ },
  kustomize: { pin: 'kustomize=5.8.1', probe: ['version'], suitable: /^v?5\.([89]|\d\d)\./ },
  git: {
    pin: 'git=2.56.0',
    probe: ['--version'],
    suitable: /^git version (2\.(3[7-9]|[4-9]\d)|[3-9])\./,
  },
  // The tests run the script that decrypts a VM's boot data with these two.
  python3: { pin: 'python=3.12.11', probe: ['--version'], suitable: /^Python 3\./ },
  openssl: { pin: 'openssl=3.5.2', probe: ['version'], suitable: /^OpenSSL [1-9]/ },
  // moto cannot print its version; before 5 its usage ended in a positional "[service]".
  moto_server: {
    pin: 'moto=5.1.22',
    probe: ['--help'],
    suitable: /^usage: moto_server(?![^]*\[service\])/,
  },
};

/** @typedef {keyof typeof PROGRAMS} Program */

/**
 * The path of each program: from PATH when suitable, else from conda-forge, kept in the user's cache.
 * @template {Program} Name
 * @param {readonly Name[]} names
 * @returns {Promise<Record<Name, string>>}
 */
export async function findPrograms(names) {
  const found = await Promise.all(
    names.map(async (name) => ({
      name,
      path: (await findSuitableOnPath(name)) ?? cachedPathOf(name),
    })),
  );
  const missing = found.filter(({ path }) => !existsSync(path)).map(({ name }) => name);
  if (missing.length > 0) await install(missing);
  return /** @type {Record<Name, string>} */ (
    Object.fromEntries(found.map(({ name, path }) => [name, path]))
  );
}

/** @param {Program} name */
export async function findSuitableOnPath(name) {
  const path = onPath(name);
  if (!path) return undefined;
  const { probe, suitable } = PROGRAMS[name];
  const answer = await exec(path, probe, { timeout: 20_000 }).catch(() => undefined);
  return answer && suitable.test(answer.stdout) ? path : undefined;
}

/** @param {string} name */
export function onPath(name) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The conda-forge package that a program is installed from, as `name=version`.
 * @param {Program} name
 */
export const pinOf = (name) => PROGRAMS[name].pin;

/** @param {string} pin */
const folderNameOf = (pin) => pin.replace('=', '-');

/** @param {Program} name */
const cachedPathOf = (name) => join(cacheFolder(), folderNameOf(pinOf(name)), 'bin', name);

const findInstaller = () => ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);

/**
 * The folder with the programs of exactly this conda-forge package, whatever is on PATH.
 * @param {string} pin `name=version`
 */
export async function findCondaPackage(pin) {
  const folder = join(cacheFolder(), folderNameOf(pin), 'bin');
  if (existsSync(folder)) return folder;
  const installer = findInstaller();
  if (!installer) throw new Error(`${pin} is missing; install micromamba, mamba or conda`);
  console.error(`Installing ${pin} from conda-forge into ${cacheFolder()}`);
  await createEnvironment(installer, pin);
  return folder;
}

/** @param {Program[]} names */
async function install(names) {
  const pins = [...new Set(names.map(pinOf))];
  const remedy = `Put ${names.join(', ')} on PATH (tested with ${pins.join(', ')})`;
  const installer = findInstaller();
  if (!installer) {
    throw new Error(
      `some programs are missing or too old. ${remedy}, or install micromamba, mamba or conda and Slipway will fetch them.`,
    );
  }
  for (const pin of pins) {
    console.error(`Installing ${pin} from conda-forge into ${cacheFolder()}`);
    await createEnvironment(installer, pin).catch((/** @type {Error} */ cause) => {
      const platform = `${process.platform}-${process.arch}`;
      throw new Error(`could not install ${pin} for ${platform}. ${remedy}.\n${cause.message}`);
    });
  }
}

/**
 * @param {string} installer
 * @param {string} pin
 */
function createEnvironment(installer, pin) {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return inCache(folderNameOf(pin), (prefix) =>
    exec(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, pin]),
  );
}
