type Replacer = (key: string, value: unknown) => unknown;

/**
 * `JSON.stringify` for values of any depth. An API server stores objects that are nested deeper than the
 * stack allows, and Slipway must be able to write one back in order to refuse it in its status.
 */
export function toJson(value: unknown, replacer?: Replacer): string {
  try {
    return JSON.stringify(value, replacer);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return toJsonWithoutRecursion(value, replacer);
  }
}

/** Only for plain data, such as what `JSON.parse` returns. */
function toJsonWithoutRecursion(root: unknown, replacer: Replacer = (_, value) => value): string {
  const written: string[] = [];
  /** What is still to be written, last first. A string is punctuation. */
  const pending: (string | { key: string; value: unknown })[] = [{ key: '', value: root }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === 'string') {
      written.push(next);
      continue;
    }
    const value = replacer(next.key, next.value);
    if (typeof value !== 'object' || value === null) {
      written.push(JSON.stringify(value ?? null));
      continue;
    }
    const isList = Array.isArray(value);
    const entries = Object.entries(value).filter(([, item]) => isList || item !== undefined);
    written.push(isList ? '[' : '{');
    pending.push(isList ? ']' : '}');
    for (const [index, [key, item]] of [...entries.entries()].reverse()) {
      const label = isList ? '' : `${JSON.stringify(key)}:`;
      pending.push({ key, value: item }, index > 0 ? `,${label}` : label);
    }
  }
  return written.join('');
}
