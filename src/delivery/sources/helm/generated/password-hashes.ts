// A bcrypt hash differs in each render whether or not its password does, so its password is looked for.
import { setImmediate as giveWay } from 'node:timers/promises';
import { compare, getRounds, hash } from 'bcryptjs';
import { mapTexts } from '../../../../common/json.ts';
import type { Manifest } from '../../../../kube/objects.ts';
import { isSecret } from '../../../content/render.ts';
import { contentOf, encodeWithin, fromBytes, type Field } from './fields.ts';
import { kindOf, toWholeWords } from './pieces.ts';
import { pieceIdsOf, replacing, type Replacements } from './replacements.ts';

/** The cost that Helm uses. A try takes about 0.1 s, and twice as long for each round more. */
const ROUNDS = 10;
const MAX_TRIES = 32;
const MAX_PASSWORD_LENGTH = 72;

/** A password in the fresh render, and what the cluster gets in its place. */
type Password = [fresh: string, kept: string];

/** Makes each hash fit the password that the cluster gets, and keeps the earlier hash if that does. */
export async function settlePasswordHashes(
  replacements: Replacements,
  fields: readonly Field[],
  objects: readonly Manifest[],
  values: unknown,
): Promise<void> {
  const hashes = new Set(fields.flatMap(pieceIdsOf).filter((id) => kindOf(id) === 'bcrypt'));
  if (hashes.size === 0 || replacements.size === 0) return;
  const generated = generatedPasswordsOf(fields, replacements);
  const given = givenPasswordsOf(objects, values).filter(([text]) => !generated.has(text));
  let tries = MAX_TRIES;

  /** Returns `unknown` if it had to stop early. */
  async function search(id: string, among: Password[]): Promise<Password | 'none' | 'unknown'> {
    for (const [index, password] of among.entries()) {
      if (tries-- <= 0) return 'unknown';
      if (!(await isHashOf(password[0], id))) continue;
      // The next hash is most likely of the next password.
      among.push(...among.splice(0, index + 1));
      return password;
    }
    return 'none';
  }

  const changed = [...generated].filter(([fresh, kept]) => fresh !== kept);
  for (const id of hashes) {
    const earlier = replacements.get(id)?.value;
    let found = await search(id, changed);
    // The earlier hash is the best guess for a password that may be a kept one.
    if (found === 'unknown') continue;
    if (found === 'none' && earlier) found = await search(id, given);
    if (typeof found === 'string') {
      replacements.delete(id);
      continue;
    }
    const [fresh, kept] = found;
    if (earlier && (await isHashOf(kept, earlier))) continue;
    // The versions 2a and 2b differ only for passwords of over 255 bytes.
    const value = fresh === kept ? id : id.slice(0, 4) + (await hash(kept, ROUNDS)).slice(4);
    replacements.set(id, { value, before: '', after: '' });
  }
}

async function isHashOf(password: string, text: string): Promise<boolean> {
  if (kindOf(text) !== 'bcrypt' || getRounds(text) < 4 || getRounds(text) > ROUNDS) return false;
  await giveWay();
  return compare(password, text);
}

const mayBePassword = (text: string): boolean =>
  text !== '' && text.length <= MAX_PASSWORD_LENGTH && !/\n|\$2[aby]\$/.test(text);

/** Fields that are little more than a piece, and then the pieces of the others. Secrets come first. */
function generatedPasswordsOf(
  fields: readonly Field[],
  replacements: Replacements,
): Map<string, string> {
  const replace = replacing(replacements);
  const pairs = fields
    .filter(({ path }) => !path.includes('metadata'))
    .toSorted((a, b) => Number(isSecret(b.object)) - Number(isSecret(a.object)))
    .map((field) => [field, replace(field)] as const);
  const wordsAt = ({ text, spans }: Field, index: number): string =>
    text.slice(...toWholeWords(text, spans[index] ?? [0, 0]));
  const passwords = [
    ...pairs.flatMap(([fresh, kept]): Password[] =>
      fresh.spans.length === 1 && fresh.text.length - wordsAt(fresh, 0).length <= 8
        ? [[fresh.text, kept.text]]
        : [],
    ),
    ...pairs.flatMap(([fresh, kept]) =>
      fresh.spans.map((_, index): Password => [wordsAt(fresh, index), wordsAt(kept, index)]),
    ),
  ];
  return new Map(
    passwords
      .map(([fresh, kept]): Password => [plain(fresh), plain(kept)])
      .filter(([fresh]) => mayBePassword(fresh)),
  );
}

const plain = (text: string): string => fromBytes(encodeWithin(text));

/** The texts in the chart's Secrets and values, those under a key such as `password` first. */
function givenPasswordsOf(objects: readonly Manifest[], values: unknown): Password[] {
  const inSecrets = objects
    .filter(isSecret)
    .map((secret) => mapTexts(Object.fromEntries(contentOf(secret)), plain));
  const [likely, others] = [new Set<string>(), new Set<string>()];
  JSON.stringify([inSecrets, values], (key, value: unknown) => {
    if (typeof value === 'string') (/pass|pwd|secret/i.test(key) ? likely : others).add(value);
    return value;
  });
  return [...new Set([...likely, ...others])].filter(mayBePassword).map((text) => [text, text]);
}
