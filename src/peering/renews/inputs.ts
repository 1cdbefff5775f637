import { isDeepStrictEqual } from 'node:util';
import { annotationOf, originOf, peeringMarks } from '../../api/liqo-names.ts';
import { renews, type Renew } from '../../api/liqo.ts';
import { reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { CacheReaders, HostCluster, ObjectReader } from '../../runtime/readers.ts';
import { fetchScopeIfAllowed } from '../peers/scope.ts';
import {
  findOriginalDrift,
  readCopyInputs,
  readOriginalInputs,
  type CopyInputs,
  type OriginalInputs,
} from '../replication/inputs.ts';
import { rejectionOf, renewReasonOf } from './status.ts';
import { fetchRenewTarget } from './target.ts';

export interface RenewCopyInputs extends CopyInputs {
  /** A digest of the credential that the Renew names. Absent if the provider has issued no such credential. */
  targetFingerprint?: string;
}

export type RenewInputs = OriginalInputs | RenewCopyInputs;

export async function readRenewInputs(
  renew: Renew,
  hub: ObjectReader,
  host: HostCluster,
): Promise<RenewInputs | undefined> {
  const consumer = originOf(renew);
  if (consumer === undefined) return readOriginalInputs(renew, hub, host);
  const scope = await fetchScopeIfAllowed(
    renew,
    { role: 'consumer', clusterID: consumer },
    hub,
    host,
  );
  if (!scope) return undefined;
  const { inputs, tenant } = await readCopyInputs(renew, scope, host.reader);
  const target = tenant && (await fetchRenewTarget(renew, tenant, host.reader));
  if (!target) return inputs;
  const targetFingerprint = digest({
    authParams: target.authParams,
    renewalAsked: annotationOf(target.record, peeringMarks.renewalAsked),
    renewalServed: annotationOf(target.record, peeringMarks.renewalServed),
  });
  return { ...inputs, targetFingerprint };
}

/** Only an original can drift. */
export async function findRenewDrift(
  renew: Renew,
  caches: CacheReaders,
  host: HostCluster,
): Promise<string | undefined> {
  if (originOf(renew) !== undefined) return undefined;
  return findOriginalDrift(renew, caches, host, {
    kind: renews,
    state: reportFromConditions(renew.status?.conditions)?.state,
    showsAnswerOf: (copy) => showsAnswer(renew, copy),
  });
}

function showsAnswer(original: Renew, copy: Renew): boolean {
  const shown = reportFromConditions(original.status?.conditions);
  const rejection = rejectionOf(copy);
  return (
    isDeepStrictEqual(original.status?.authParams, copy.status?.authParams) &&
    shown?.reason === renewReasonOf(copy) &&
    // The original quotes the provider's message, so it must follow when that field changes.
    (rejection === undefined || shown.message.includes(rejection))
  );
}
