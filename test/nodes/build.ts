import { expect } from 'vitest';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { fetchClaimedCluster, decide, connectAsOwner } from '../support/clusters/claims.ts';
import {
  hub,
  keyOf,
  newNamespace,
  untilStatus,
  withCondition,
} from '../support/sandbox/sandbox.ts';

export const VERSION = 'v1.34.3';
const BUILD_TIMEOUT_MS = 540_000;

/** Claims a cluster and approves it. Returns it once it is Ready, with a client for its owner. */
export async function buildOn(farm, spec) {
  const claim = await hub.create(clusterClaims, {
    metadata: { namespace: await newNamespace(), name: 'request' },
    spec: { clusterName: 'real', version: VERSION, workerNum: 1, ...spec },
  });
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  await decide(claim, 'Approved');

  const status = await farm.eventually(async () => {
    const live = await hub.get(clusterClaims, keyOf(claim));
    expect(live.status.conditions, live.status.message).toContainEqual(
      expect.objectContaining({ type: expect.stringMatching(/^(Ready|Stalled)$/), status: 'True' }),
    );
    return live.status;
  }, BUILD_TIMEOUT_MS);
  expect(status, status.message).toMatchObject({ phase: 'Approved', ...withCondition('Ready') });
  const cluster = await fetchClaimedCluster(claim);
  return { cluster, owner: await connectAsOwner(cluster) };
}
