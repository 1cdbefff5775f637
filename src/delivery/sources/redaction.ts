// A chart may copy a secret value into any object, and Helm or a member may quote it in an error.
import { isRecord } from '../../common/json.ts';

/** A shorter text, such as "on" or "80", would be found all over and hides nothing. */
export const MIN_SECRET_LENGTH = 4;

const ELLIPSIS = '…';

export const HIDDEN = '[hidden]';

/** The texts and numbers among these values. */
export function secretTextsIn(values: unknown): string[] {
  if (Array.isArray(values)) return values.flatMap(secretTextsIn);
  if (isRecord(values)) return secretTextsIn(Object.values(values));
  return typeof values === 'string' || typeof values === 'number' ? [String(values)] : [];
}

export interface Redactor {
  (text: string): string;
  /** The most comparisons that one character of a text can take. */
  readonly stepsPerCharacter: number;
}

/** A function that hides each of these texts, also where it is encoded in a usual way or split into lines. */
export function redactorOf(secretTexts: readonly string[]): Redactor {
  const forms = secretTexts
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [
      secret,
      ...secret.split('\n').map((line) => line.trim()),
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret.toWellFormed()),
      Buffer.from(secret).toString('base64'),
    ]);
  const longestFirst = [...new Set(forms)]
    .filter((form) => form.length >= MIN_SECRET_LENGTH && !HIDDEN.includes(form))
    .sort((a, b) => b.length - a.length);
  // Keys and certificates make thousands of forms, which are too many to look for one by one.
  const byOpening = Map.groupBy(longestFirst, (form) => form.slice(0, MIN_SECRET_LENGTH));
  const redact = (text: string): string => {
    const hidden = withoutForms(text, byOpening);
    return hidden.endsWith(ELLIPSIS) ? withoutCutSecret(hidden, longestFirst) : hidden;
  };
  const sizes = [...byOpening.values()].map(({ length }) => length);
  return Object.assign(redact, { stepsPerCharacter: sizes.reduce((a, b) => Math.max(a, b), 1) });
}

/** Secrets that overlap are hidden as one. */
function withoutForms(text: string, byOpening: ReadonlyMap<string, readonly string[]>): string {
  if (byOpening.size === 0) return text;
  let [shown, end] = ['', 0];
  for (let at = 0; at + MIN_SECRET_LENGTH <= text.length; at++) {
    const candidates = byOpening.get(text.slice(at, at + MIN_SECRET_LENGTH));
    const form = candidates?.find((each) => text.startsWith(each, at));
    if (!form) continue;
    if (at >= end) shown += text.slice(end, at) + HIDDEN;
    end = Math.max(end, at + form.length);
  }
  return shown + text.slice(end);
}

/** A message that was shortened may end in the beginning of a secret. */
function withoutCutSecret(text: string, forms: readonly string[]): string {
  const kept = text.slice(0, -ELLIPSIS.length);
  for (const form of forms) {
    const opening = form.slice(0, MIN_SECRET_LENGTH);
    for (let at = kept.indexOf(opening); at !== -1; at = kept.indexOf(opening, at + 1)) {
      if (form.startsWith(kept.slice(at))) return kept.slice(0, at) + HIDDEN + ELLIPSIS;
    }
  }
  return text;
}
