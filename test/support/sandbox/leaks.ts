import { readdirSync } from 'node:fs';
import { events } from '../../../src/kube/builtin.ts';
import { folder, hub, temporal } from './sandbox.ts';

/** The texts that must never contain a secret, by their source: histories, logs and Events. */
export async function fetchRecordedTexts(query) {
  const texts = new Map([['Events', JSON.stringify(await hub.list(events))]]);
  for (const file of readdirSync(folder.path('logs'))) {
    texts.set(`logs/${file}`, folder.read(`logs/${file}`));
  }
  for await (const { workflowId, runId } of temporal.workflow.list({ query })) {
    const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    texts.set(`${workflowId} ${runId}`, textsIn(history).join('\n'));
  }
  return texts;
}

/** Payloads are bytes, which JSON would hide in base64. */
function textsIn(value) {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** The text itself, and its middle in base64 at each alignment, once and twice encoded. */
function spellingsOf(secret) {
  const encoded = (text) =>
    [0, 1, 2].map((shift) =>
      Buffer.from(' '.repeat(shift) + text)
        .toString('base64')
        .slice(4, -4),
    );
  return [secret, ...encoded(secret), ...encoded(secret).flatMap(encoded)];
}

/** The places in which `secret` appears. */
export function placesWith(texts, secret) {
  const spellings = spellingsOf(secret);
  return [...texts]
    .filter(([, text]) => spellings.some((spelling) => text.includes(spelling)))
    .map(([place]) => place);
}

/** One line from within a PEM key, which survives any escaping of newlines. */
export const keyLine = (pem) => pem.split('\n')[5];
