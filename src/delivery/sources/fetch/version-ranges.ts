// Reads ranges as Helm does, with Masterminds/semver. They differ from npm's in commas, "!=" and prereleases.
import semver, { type SemVer } from 'semver';
import { Stalled } from '../../../common/failures.ts';
import { formatList } from '../../../common/text.ts';
import { quoted } from './quoting.ts';

const MAX_LENGTH = 256;
const SPELLINGS: Record<string, string> = { '=>': '>=', '=<': '<=', '~>': '~' };

/** Helm also takes `1.2` and `v1` for versions. */
function parseVersion(text: string): SemVer | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const [, major, minor = 0, patch = 0, rest] =
    /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?([-+].*|)$/.exec(text) ?? [];
  return semver.parse(`${major}.${minor}.${patch}${rest}`, { loose: true }) ?? undefined;
}

type Test = (version: SemVer) => boolean;

/** npm knows a prerelease only after all three numbers, and takes `<5` to exclude the prereleases of 5.0.0. */
const inNpmSpelling = (comparison: string): string =>
  comparison
    .replace(/^([^-]*[x*])-.*/i, '$1')
    .replace(/^([<>=~^]*v?\d+)(\.\d+)?(-.*|)$/, (all, major: string, minor = '.0', rest: string) =>
      rest || /^<[^=]/.test(all) ? `${major}${minor}.0${rest}` : all,
    );

/** Comparisons that must all hold. If one names a prerelease, then any prerelease may match. */
function parseComparisons(text: string): Test | undefined {
  const comparisons = text
    .replaceAll(/=>|=<|~>/g, (operator) => SPELLINGS[operator] ?? operator)
    .replaceAll(/(\S+)\s+-\s+(\S+)/g, '>=$1 <=$2')
    .replaceAll(/([<>=~^])\s+/g, '$1')
    .split(/[\s,]+/)
    .filter(Boolean);
  if (comparisons.length === 0) return undefined;
  const includePrerelease = comparisons.some((comparison) => /^[^+]*-/.test(comparison));
  const tests: Test[] = [];
  for (const comparison of comparisons) {
    const isNegated = comparison.startsWith('!=');
    const whole = inNpmSpelling(comparison.replace(/^!=/, ''));
    if (semver.validRange(whole, { loose: true }) === null) return undefined;
    const range = new semver.Range(whole, { loose: true, includePrerelease });
    tests.push((version) => range.test(version) !== isNegated);
  }
  return (version) =>
    (includePrerelease || version.prerelease.length === 0) && tests.every((test) => test(version));
}

function parseRange(range: string): Test | undefined {
  if (range.length > MAX_LENGTH) return undefined;
  const alternatives = (range || '*').split('||').map(parseComparisons);
  if (alternatives.includes(undefined)) return undefined;
  return (version) => alternatives.some((test) => test?.(version));
}

export const isRange = (text: string): boolean => parseRange(text) !== undefined;

function newestFirst(texts: readonly string[], test: Test): string[] {
  return texts
    .flatMap((text) => {
      const version = parseVersion(text);
      return version && test(version) ? [{ text, version }] : [];
    })
    .sort((a, b) => b.version.compare(a.version))
    .map(({ text }) => text);
}

/** The text that equals `wanted`, or else the highest version in that range. An empty range has all stable versions. */
export function bestVersion(texts: readonly string[], wanted: string): string | undefined {
  if (texts.includes(wanted)) return wanted;
  const test = parseRange(wanted);
  return test && newestFirst(texts, test)[0];
}

/** `lack` is such as "chart web at URL has no version". */
export function versionNotFound(lack: string, wanted: string, texts: readonly string[]): Stalled {
  const newest = newestFirst(texts, () => true).map((text) => quoted(text, 40));
  const match = wanted ? `that matches ${quoted(wanted)}` : 'that is stable';
  const offer = newest.length > 0 ? `, such as ${formatList(newest, 3)}` : '';
  return new Stalled('VersionNotFound', `${lack} ${match}; name one that exists${offer}`);
}
