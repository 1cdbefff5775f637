import { isDeepStrictEqual } from 'node:util';
import { originOf } from '../../api/liqo-names.ts';
import { namespaceMaps } from '../../api/liqo-offloading.ts';
import { identities, resourceSlices, type ResourceSlice } from '../../api/liqo.ts';
import { digest } from '../../common/digest.ts';
import type { CacheReaders, HostCluster, ObjectReader } from '../../runtime/readers.ts';
import { workloadNamespaceOf } from '../credentials/principals.ts';
import { fetchLedgerIfReadable, grantOf, usableResourcesOf } from '../grants/ledger.ts';
import { findSliceClass } from '../grants/offer.ts';
import { fetchCredentialRecord, matchesRecord } from '../peers/credential-records.ts';
import { sliceIdentityKeyOf } from '../peers/lookups.ts';
import { fetchPeerScope, type PeerScope } from '../peers/scope.ts';
import { findCopyProblem } from '../replication/eligibility.ts';
import { findOriginalDrift, readCopyInputs } from '../replication/inputs.ts';
import { principalOfSlice } from './copy.ts';
import {
  needsNamespaceMap,
  placementByMap,
  toPlacementReport,
  withPlacement,
  WORKLOAD_REASONS,
  type Placement,
} from './placement.ts';
import { answerOf, isSliceAccepted, toOriginalSliceReport } from './status.ts';

export async function findSliceDrift(
  slice: ResourceSlice,
  caches: CacheReaders,
  host: HostCluster,
): Promise<string | undefined> {
  if (originOf(slice) === undefined) {
    return findOriginalDrift(slice, caches, host, {
      kind: resourceSlices,
      state: slice.status?.phase,
      showsAnswerOf: async (copy, provider) =>
        compareWithCopy(slice, copy, await fetchPlacement(copy, provider), host.reader),
      fetchRestOfAnswer: fetchPlacement,
    });
  }
  const scope = await fetchPeerScope(caches.hub, host);
  return scope && findCopyDrift(slice, scope, host.reader);
}

async function fetchPlacement(copy: ResourceSlice, provider: ObjectReader): Promise<Placement> {
  if (originOf(copy) === undefined || !needsNamespaceMap(copy)) {
    return { namespace: copy.status?.namespace };
  }
  const principal = principalOfSlice(copy);
  const key = { namespace: copy.metadata.namespace, name: workloadNamespaceOf(principal) };
  return placementByMap(principal, await provider.get(namespaceMaps, key));
}

/** True if the original and its Identity show the copy's answer, and no NamespaceMap is missing. */
async function compareWithCopy(
  original: ResourceSlice,
  copy: ResourceSlice,
  placement: Placement,
  consumer: ObjectReader,
): Promise<boolean> {
  const identity = await consumer.get(identities, sliceIdentityKeyOf(original));
  const { state, reason } = toPlacementReport(toOriginalSliceReport(copy), placement);
  // A slice that has failed its trial has a timer of its own.
  const isOnTrial = state === 'Ready' && original.status?.reason === WORKLOAD_REASONS.cannotRunPods;
  return (
    placement.map?.state !== 'Absent' &&
    isDeepStrictEqual(answerOf(original), answerOf(withPlacement(copy, placement))) &&
    (isOnTrial || original.status?.reason === reason) &&
    // For this reason alone, `status.message` is a field that is copied from the provider.
    (reason !== 'NotAnswered' || original.status?.message === copy.status?.message) &&
    (!isSliceAccepted(copy, 'Authentication') ||
      isDeepStrictEqual(identity?.spec?.authParams, copy.status?.authParams))
  );
}

/** A copy has drifted if its status differs from the provider's credential record or ledger. */
async function findCopyDrift(
  copy: ResourceSlice,
  scope: PeerScope,
  provider: ObjectReader,
): Promise<string | undefined> {
  const principal = principalOfSlice(copy);
  const { metadata, status } = copy;
  const [ledger, record, { inputs }] = await Promise.all([
    fetchLedgerIfReadable(provider, scope),
    fetchCredentialRecord(provider, principal, metadata.namespace),
    readCopyInputs(copy, scope, provider),
  ]);
  // The workflow does not correct the status of a copy that it does not answer.
  if (findCopyProblem(inputs) || !copy.spec?.csr) return undefined;

  // The workflow runs once, so that the status reports the damage.
  if (!ledger) return digest({ isLedgerReadable: false });

  const granted = usableResourcesOf(grantOf(ledger, principal));
  const showsGrant =
    isDeepStrictEqual(status?.resources, granted) &&
    isSliceAccepted(copy, 'Resources') === (granted !== undefined);
  const hasWrongGrant = findSliceClass(scope, copy) !== undefined && !showsGrant;
  const hasWrongCredential =
    isSliceAccepted(copy, 'Authentication') && !matchesRecord(status?.authParams, record);
  if (!hasWrongGrant && !hasWrongCredential) return undefined;
  return digest({
    copyVersion: metadata.resourceVersion,
    recordVersion: record?.metadata.resourceVersion,
    ledgerVersion: ledger.configMap?.metadata.resourceVersion,
  });
}
