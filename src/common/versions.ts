export const minorOf = (version: string): number => Number(version.split('.')[1]);

const patchOf = (version: string): number => Number.parseInt(version.split('.')[2] ?? '0', 10);

const compareVersions = (a: string, b: string): number =>
  minorOf(a) - minorOf(b) || patchOf(a) - patchOf(b);

export const isOlder = (a: string, b: string): boolean => compareVersions(a, b) < 0;

export const oldestOf = (versions: readonly string[]): string | undefined =>
  versions.toSorted(compareVersions)[0];

export const newestOf = (versions: readonly string[]): string | undefined =>
  versions.toSorted(compareVersions).at(-1);

/** Without what a vendor adds, such as `-eks-1`. */
export const plainVersion = (reported: string): string => reported.replace(/[-+].*/, '');
