// Reads a chart's .helmignore as Helm does. It looks like a .gitignore, but "!" and "**" mean something else.
import { posix } from 'node:path';
import { Stalled } from '../../../../common/failures.ts';
import type { SkipsEntry } from '../files/file-tree.ts';
import { tooLarge } from '../limits.ts';
import { quoted } from '../quoting.ts';

export const HELMIGNORE = '.helmignore';

const MAX_LENGTH = 32 * 1024;
const DEFAULT_RULE = 'templates/.?*';
/** One character of a pattern, an escaped one, or a class such as `[a-z]`. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\[])+\]|./gsu;

/** `what` names the file in messages. */
export function parseHelmignore(text: string, what: string): SkipsEntry {
  if (text.length > MAX_LENGTH) throw tooLarge(what, `${MAX_LENGTH / 1024} KiB`);
  const rules = [DEFAULT_RULE, ...text.split('\n')]
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => parseRule(line, what));
  return (path, isFolder) => rules.some((skips) => skips(path, isFolder));
}

function parseRule(line: string, what: string): SkipsEntry {
  const isNegated = line.startsWith('!');
  const needsFolder = line.endsWith('/');
  const glob = line.replaceAll(/^!|\/$/g, '');
  const pattern = patternOf(glob.replace(/^\//, ''));
  if (!pattern) {
    throw new Stalled(
      'InvalidSource',
      `${what} has the rule ${quoted(line)}, which Helm does not accept; write it without "**" and with whole brackets`,
    );
  }
  // "!" takes nothing back. It leaves out everything that does not match.
  return (path, isFolder) =>
    isNegated !==
    ((isFolder || !needsFolder) && pattern.test(glob.includes('/') ? path : posix.basename(path)));
}

/** Like Go's `filepath.Match`, each "*" but the last takes as little as it can for good, so no pattern is slow. */
function patternOf(glob: string): RegExp | undefined {
  const tokens: string[] = glob.match(TOKEN) ?? [];
  if (glob.includes('**') || tokens.includes('[') || tokens.includes('\\')) return undefined;
  const [first, ...others] = tokens.map(inRegExp).join('').split('*');
  const starred = others.map((part, index) =>
    index === others.length - 1 ? `[^/]*${part}` : `(?=([^/]*?${part}))\\${index + 1}`,
  );
  try {
    return new RegExp(`^${first}${starred.join('')}$`, 'u');
  } catch {
    return undefined;
  }
}

const literal = (character: string): string =>
  `\\u{${character.replace(/^\\/, '').codePointAt(0)?.toString(16)}}`;

function inRegExp(token: string): string {
  if (token === '*') return token;
  if (token === '?') return '[^/]';
  if (!token.startsWith('[')) return literal(token);
  return `[${token.slice(1, -1).replaceAll(/\\.|(?!^\^)[^-]/gsu, literal)}]`;
}
