// Hides secret texts in a diff, wherever a chart has copied them, and still shows that they change.
import { isDeepStrictEqual } from 'node:util';
import { asRecord, isRecord, type JsonObject } from '../../common/json.ts';
import type { Change } from '../../runtime/approvals/diff.ts';
import { withoutSecrets, type Side } from '../content/content-changes.ts';
import { HIDDEN } from './redaction.ts';

/** Replaces each secret in a text. */
export type Redact = (text: string, isKey?: boolean) => string;

type Sides = Pick<Change, 'before' | 'after'>;

/** Without the values of Secrets, and without what `redact` finds in any other place. */
export function hiddenSides(sides: Sides, redact?: Redact): Sides {
  const before = withoutSecrets(sides.before, sides.after, 'before');
  const after = withoutSecrets(sides.after, sides.before, 'after');
  if (!redact) return { before, after };
  const shown = {
    before: withoutTexts(before, after, 'before', redact),
    after: withoutTexts(after, before, 'after', redact),
  };
  const isChangeLost =
    isDeepStrictEqual(shown.before, shown.after) && !isDeepStrictEqual(before, after);
  return isChangeLost ? { before: `${HIDDEN} (before)`, after: `${HIDDEN} (after)` } : shown;
}

/** One side of a diff, with its keys, texts and numbers redacted. `other` is the other side. */
function withoutTexts(value: unknown, other: unknown, side: Side, redact: Redact): unknown {
  if (Array.isArray(value)) {
    const counterpartOf = counterpartsIn(Array.isArray(other) ? other : []);
    return value.map((item, index) => withoutTexts(item, counterpartOf(item, index), side, redact));
  }
  if (isRecord(value)) return recordWithoutTexts(value, asRecord(other), side, redact);
  if (!isScalar(value)) return value;
  const text = hideLines(String(value), isScalar(other) ? String(other) : undefined, side, redact);
  return text === String(value) ? value : text;
}

const isScalar = (value: unknown): value is string | number =>
  typeof value === 'string' || typeof value === 'number';

/** An item with a name, such as an environment variable, may have moved. */
function counterpartsIn(others: unknown[]): (item: unknown, index: number) => unknown {
  const byName = new Map(others.map((other) => [asRecord(other).name, other]));
  byName.delete(undefined);
  return (item, index) => byName.get(asRecord(item).name) ?? others[index];
}

function recordWithoutTexts(
  record: JsonObject,
  other: JsonObject,
  side: Side,
  redact: Redact,
): JsonObject {
  const shown = new Map<string, unknown>();
  for (const [key, item] of Object.entries(record)) {
    let name = redact(key, true);
    if (name !== key && !Object.hasOwn(other, key)) name += ` (${side})`;
    // Two keys that are hidden alike must not become one.
    if (shown.has(name)) name += ` ${shown.size}`;
    shown.set(name, withoutTexts(item, other[key], side, redact));
  }
  return Object.fromEntries(shown);
}

function hideLines(text: string, other: string | undefined, side: Side, redact: Redact): string {
  const redacted = redact(text);
  if (other === undefined || other === text) return redacted;
  // What a secret replaces is likely to be an earlier secret, which Slipway may never have known.
  const isReplacedBySecret = side === 'before' && redacted === text && redact(other) !== other;
  if (redacted === text && !isReplacedBySecret) return text;
  if (redacted === HIDDEN) return `${HIDDEN} (${side})`;
  const unchanged = new Set(other.split('\n'));
  const hide = (line: string): string => {
    const shown = redact(line);
    if (unchanged.has(line)) return shown;
    if (isReplacedBySecret) return `${HIDDEN} (${side})`;
    return shown === line ? line : `${shown} (${side})`;
  };
  return text.split('\n').map(hide).join('\n');
}
