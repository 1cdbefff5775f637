// Certificates and their keys are kept only as a set that still verifies and still has the right names.
import { createPublicKey, X509Certificate, type KeyObject } from 'node:crypto';
import { setImmediate as giveWay } from 'node:timers/promises';
import type { Manifest } from '../../../../kube/objects.ts';
import { contentOf, type Field } from './fields.ts';
import { isPem, PEM } from './pieces.ts';
import { pieceIdsOf, withLineBreaks, type Replacements } from './replacements.ts';

const RENEW_BEFORE_MS = 30 * 24 * 60 * 60 * 1000;

/** Bounds the search for an issuer among certificates that all have the same name. */
const MAX_NAMESAKES = 64;

interface Parsed {
  certificate?: X509Certificate;
  publicKey?: KeyObject;
}

interface Block {
  id: string;
  isGenerated: boolean;
  fresh: Parsed;
  /** What the cluster would get. It is absent for a block that is new. */
  kept: Parsed | undefined;
  related: Block[];
}

/** Drops the replacements of each set that cannot be kept, so that the whole set is the fresh one. */
export async function renewCertificates(
  replacements: Replacements,
  fields: readonly Field[],
): Promise<void> {
  const generated = new Set(fields.flatMap(pieceIdsOf).filter(isPem));
  if (![...generated].some((id) => replacements.has(id))) return;

  // A chart may sign with a CA or a key that it is given, and put that beside the result.
  const beside = [...new Set(fields.map(({ object }) => object))].flatMap(blocksIn);
  const blocks: Block[] = [];
  for (const id of new Set([...generated, ...beside])) {
    await giveWay();
    const [isGenerated, fresh, value] = [generated.has(id), parse(id), replacements.get(id)?.value];
    const earlier = value === undefined ? undefined : parse(withLineBreaks(value));
    blocks.push({ id, isGenerated, fresh, kept: isGenerated ? earlier : fresh, related: [] });
  }

  const stale = new Set(blocks.filter((block) => block.isGenerated && !stillServes(block)));
  const bySubject = Map.groupBy(blocks, ({ fresh }) => fresh.certificate?.subject);
  const byKey = new Map(blocks.map((block) => [keyIdOf(block.fresh), block]));
  for (const block of blocks) {
    await giveWay();
    const relate = (other: Block | undefined, holds: (a: Parsed, b: Parsed) => boolean): void => {
      if (!other || other === block || !holds(block.fresh, other.fresh)) return;
      const members = [block, other].filter(({ isGenerated }) => isGenerated);
      for (const member of members) member.related.push(...members);
      if (block.kept && other.kept && holds(block.kept, other.kept)) return;
      for (const member of members) stale.add(member);
    };
    relate(byKey.get(keyIdOf(block.fresh)), haveSameKey);
    const issuer = block.isGenerated && block.fresh.certificate?.issuer;
    const namesakes = issuer ? (bySubject.get(issuer) ?? []) : [];
    for (const other of namesakes.slice(0, MAX_NAMESAKES)) relate(other, isSignedBy);
  }
  // The loop also visits what it adds to the set.
  for (const block of stale) {
    replacements.delete(block.id);
    for (const other of block.related) stale.add(other);
  }
}

const blocksIn = (object: Manifest): string[] =>
  [...contentOf(object).values()].flatMap((text = '') => withLineBreaks(text).match(PEM) ?? []);

function parse(pem: string): Parsed {
  try {
    if (!pem.includes('-----BEGIN CERTIFICATE-----')) return { publicKey: createPublicKey(pem) };
    const certificate = new X509Certificate(pem);
    return { certificate, publicKey: certificate.publicKey };
  } catch {
    // A block that is neither a certificate nor a key is kept like any other text.
    return {};
  }
}

const keyIdOf = ({ publicKey }: Parsed): string | undefined =>
  publicKey?.export({ type: 'spki', format: 'der' }).toString('base64');

const haveSameKey = (a: Parsed, b: Parsed): boolean =>
  a.publicKey !== undefined && keyIdOf(a) === keyIdOf(b);

const isSignedBy = ({ certificate }: Parsed, issuer: Parsed): boolean =>
  issuer.publicKey !== undefined && certificate?.verify(issuer.publicKey) === true;

const namesOf = ({ subject, issuer, subjectAltName = '' }: X509Certificate): string =>
  JSON.stringify([subject, issuer, [...new Set(subjectAltName.split(', '))].sort()]);

function stillServes({ fresh, kept }: Block): boolean {
  if (!fresh.certificate) return kept !== undefined;
  if (!kept?.certificate || namesOf(kept.certificate) !== namesOf(fresh.certificate)) return false;
  const [from, to] = [kept.certificate.validFromDate, kept.certificate.validToDate];
  const margin = Math.min(RENEW_BEFORE_MS, (to.getTime() - from.getTime()) / 3);
  return Date.now() < to.getTime() - margin;
}
