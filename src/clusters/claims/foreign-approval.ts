// An approval from another hub may have been acted on there already, so it does not count here.
import type { LifecycleStatus } from '../../api/fields.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { AWAITING_RESTORE } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { crds } from '../../kube/builtin.ts';
import { metadataOf, type KubeObject } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { hasStatusOfPredecessor } from '../../runtime/restore.ts';

export const APPROVED_ELSEWHERE = 'ApprovedElsewhere';

const VELERO_LABELS = ['velero.io/restore-name', 'velero.io/backup-name'];
/** HyperCloud's webhook stamps it on every claim. */
const HYPERCLOUD_ANNOTATION = 'creator';

interface Claim extends KubeObject {
  status?: LifecycleStatus & { observedUID?: string; needsApprover?: boolean };
}

const hasForeignMarks = ({ metadata: { labels = {}, annotations = {} } }: Claim): boolean =>
  HYPERCLOUD_ANNOTATION in annotations || VELERO_LABELS.some((label) => label in labels);

/** Whether `autoApprove` must pass it over. A restore may drop the status that said it was carried out. */
export const needsHumanApprover = (claim: Claim): boolean =>
  claim.status?.needsApprover === true || hasForeignMarks(claim);

/** For a claim or an update claim that is approved. */
export async function isApprovedElsewhere(claim: Claim, hub: ObjectReader): Promise<boolean> {
  const { uid, creationTimestamp = '' } = claim.metadata;
  const { observedUID, workflowId } = claim.status ?? {};
  if (observedUID) return observedUID !== uid;
  if (workflowId) return hasStatusOfPredecessor(claim);

  // Slipway sees it for the first time.
  if (hasForeignMarks(claim)) return true;
  // The claims' own CRDs may be HyperCloud's, taken over, so another tells when Slipway was installed.
  const installed = await hub.get(metadataOf(crds), { name: crdNameOf(provisionedClusters) });
  return Date.parse(creationTimestamp) < Date.parse(installed?.metadata.creationTimestamp ?? '');
}

/** The fields of a status that say on which hub its approval was given. */
export function provenanceOf(
  { metadata, status }: Claim,
  { reason }: Report<unknown>,
  isApproved: boolean,
): { observedUID?: string; needsApprover?: true } {
  // A status from a backup keeps its old UID until its approval has been judged.
  const isUnjudged = reason === AWAITING_RESTORE && status?.workflowId !== undefined;
  // If the copy of its status never comes, nothing says whether it was carried out.
  const isUnknown = reason === AWAITING_RESTORE && !isUnjudged;
  return {
    observedUID: isUnjudged ? status.observedUID : metadata.uid,
    needsApprover:
      reason === APPROVED_ELSEWHERE ||
      (!isApproved && (isUnknown || status?.needsApprover)) ||
      undefined,
  };
}
