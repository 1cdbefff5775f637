// Keeps the secret values of stored revisions out of an Approval's diff, at a cost that no input can raise.
import { isDeepStrictEqual } from 'node:util';
import { asRecord, asText } from '../../../common/json.ts';
import { fromBase64 } from '../../../kube/builtin.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { MAX_COMPARED_LENGTH, type Change } from '../../../runtime/approvals/diff.ts';
import { isSecret } from '../../content/render.ts';
import { hiddenSides, type Redact } from '../hiding.ts';
import { HIDDEN, MIN_SECRET_LENGTH, redactorOf, type Redactor } from '../redaction.ts';
import type { PinnedRendering } from './pinned-rendering.ts';

/** The characters of a diff, times the comparisons that each of them can take. */
const MAX_SEARCH_STEPS = 20_000_000;
/** A search of this many characters costs about as much as one comparison. */
const CHARACTERS_PER_STEP = 500;
/** Clusters with other values may have other Secrets. This many are read besides those that are shown. */
const MAX_OTHER_RENDERS = 20;

export class SecretValues {
  readonly redact: Redactor;
  readonly #texts: ReadonlySet<string>;
  /** All that the charts have put into Secrets. */
  readonly #inSecrets: string;

  /** `clusters` are those whose objects are shown. */
  constructor(revisions: readonly PinnedRendering[], clusters: readonly string[]) {
    const texts = revisions.flatMap((each) =>
      [each.pin.secretTexts, ...clusters.map((name) => each.secretTextsOn(name))].flat(),
    );
    this.#texts = new Set(texts);
    this.redact = redactorOf([...this.#texts]);
    const secrets = new Set(revisions.flatMap((each) => secretsIn(each, clusters)));
    this.#inSecrets = [...new Set([...secrets].flatMap(valuesOf))].join('\n');
  }

  hideInObjects<T extends Change>(changes: readonly T[]): T[] {
    const hidden = hideWithin(changes, this.redact.stepsPerCharacter, this.redact);
    let room = MAX_SEARCH_STEPS / this.redact.stepsPerCharacter;
    return hidden.map((change, index) => {
      room -= change.what.length;
      return { ...change, what: room >= 0 ? this.redact(change.what) : `Object ${index + 1}` };
    });
  }

  /** A value is hidden if it comes from a Secret, however short it is, and if the chart puts it into one. */
  hideInValues(changes: readonly Change[]): Change[] {
    const isSecretValue = (text: string): boolean =>
      this.#texts.has(text) || (text.length >= MIN_SECRET_LENGTH && this.#inSecrets.includes(text));
    const steps = this.redact.stepsPerCharacter + this.#inSecrets.length / CHARACTERS_PER_STEP;
    const edits = changes.filter(({ before, after }) => !isDeepStrictEqual(before, after));
    return hideWithin(edits, steps, (text, isKey) =>
      !isKey && isSecretValue(text) ? HIDDEN : this.redact(text),
    );
  }
}

/** The smallest changes come first. Those that there is no time for are only named. */
function hideWithin<T extends Change>(
  changes: readonly T[],
  stepsPerCharacter: number,
  redact: Redact,
): T[] {
  let room = Math.min(MAX_COMPARED_LENGTH, MAX_SEARCH_STEPS / stepsPerCharacter);
  const sized = changes.map((change) => ({
    change,
    size: JSON.stringify([change.before, change.after]).length,
  }));
  const fitting = new Set(
    sized.toSorted((a, b) => a.size - b.size).filter(({ size }) => (room -= size) >= 0),
  );
  return sized.map((each) => {
    const { change } = each;
    if (fitting.has(each)) return { ...change, ...hiddenSides(change, redact) };
    const [before, after] = [change.before && 'before', change.after && 'after'];
    return { ...change, before, after, isTooLarge: true };
  });
}

function secretsIn({ renders }: PinnedRendering, shown: readonly string[]): Manifest[] {
  const byValues = new Map([...renders.clusters.values()].map((render) => [render.values, render]));
  const read = [
    ...shown.map((name) => renders.clusters.get(name)),
    ...[...byValues.values()].slice(0, MAX_OTHER_RENDERS),
  ];
  return read.flatMap((render) => render?.output?.objects.filter(isSecret) ?? []);
}

const valuesOf = ({ data, stringData }: Manifest): string[] => [
  ...Object.values(asRecord(data)).flatMap((value) => [asText(value), fromBase64(asText(value))]),
  ...Object.values(asRecord(stringData)).map(asText),
];
