// A platform is one folder. Code elsewhere reaches it through `Platform` and `Provider`.
import { globSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** Files whose paths match may name any platform. */
const OPEN_TO_ALL = [
  /^src\/api\//,
  /^activities\/providers\/index\.ts$/,
  /^src\/(cli\/)?sandbox\//,
  // The Infrastructure kind has OpenShift's own list of platforms, whoever built the cluster.
  /^\w+\/members\/.*(infrastructure|cloud-config)/,
];

const EXCEPTIONS = {
  AWS: [
    // Peering with EKS, and the sign-in that it shares with the provider.
    /^\w+\/peering\//,
    /^src\/(runtime\/)?aws\//,
    /^src\/cli\/(accounts|demo)\//,
    // Backups use S3's protocol on every platform.
    /^src\/clusters\/backups\/bucket\.ts$/,
  ],
  // Builds the sandbox's simulator.
  vSphere: [/^src\/toolchain\/vcsim\./],
  Harvester: [
    // The provider for Cluster API, and the places that register, install or uninstall its kinds.
    /^\w+\/cluster-api\//,
    /^workers\/(monitors\/vm-|watcher\/watcher\.ts)/,
    /^(activities\/lifecycle-registry|temporal\/contract|workflows\/index)\.ts$/,
    /^src\/(cli\/)?install\//,
  ],
};

/** Matches `aws`, `AWS` and `Aws` as a word or as part of an identifier, but not `draws`. */
const SPELLINGS = { AWS: /(?<![a-zA-Z])aws|Aws|AWS/, vSphere: /vsphere|vcenter/i };

const COMMENT = /^\s*(\/\/.*|\/\*[^]*?\*\/)/gm;

const sources = globSync('{activities,bin,src,temporal,workers,workflows}/**/*.{ts,js}', {
  cwd: ROOT,
}).map((path) => ({ path, code: readFileSync(ROOT + path, 'utf8').replaceAll(COMMENT, '') }));

test.for(Object.keys(platforms))('no code outside the folder of %s names it', (name) => {
  const folder = `activities/providers/${name.toLowerCase()}/`;
  const spelling = SPELLINGS[name] ?? new RegExp(name, 'i');
  const allowed = [...OPEN_TO_ALL, ...(EXCEPTIONS[name] ?? [])];
  const naming = sources.filter(({ code }) => spelling.test(code)).map(({ path }) => path);
  expect(naming).toContain(`${folder}platform.ts`);
  expect(
    naming.filter((path) => !path.startsWith(folder) && !allowed.some((place) => place.test(path))),
  ).toEqual([]);
});
