import { expect, test } from 'vitest';
import { untilProbed } from '../../../src/cli/members/registration.ts';

const at = (second) => `2026-01-01T00:00:${second}Z`;

/** Joins a member again at a new address. Each read of its Cluster finds the next of `statuses`. */
function joinAgain(...statuses) {
  const metadata = { name: 'edge', generation: 2 };
  const status = { observedGeneration: 1, lastKeepAliveTime: at(10) };
  const reads = [{}, ...statuses].map((each) => ({ ...status, observedGeneration: 2, ...each }));
  const hub = { patch: async () => {}, get: async () => ({ metadata, status: reads.shift() }) };
  return untilProbed(hub, { metadata, status }, new AbortController().signal);
}

const SILENT = { lastKeepAliveTime: at(20), silentSince: at(20) };

test('the last answer from the old address does not prove the new one', async () => {
  await expect(joinAgain(SILENT, { ...SILENT, probeError: 'refused' })).rejects.toThrow(
    "the hub's probes fail too: refused",
  );
});

test('an answer after a silence proves the new address', async () => {
  await expect(joinAgain(SILENT, { lastKeepAliveTime: at(30) })).resolves.toBeUndefined();
});
