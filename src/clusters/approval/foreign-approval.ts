// An approval that was given on another hub may have been carried out there, so it does not count here.
import { crdNameOf } from '../../api/kinds.ts';
import { AWAITING_RESTORE } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { crds } from '../../kube/builtin.ts';
import { metadataOf } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { hasStatusOfPredecessor } from '../../runtime/restore.ts';
import type { AnyClaim } from './decision.ts';
import { APPROVED_ELSEWHERE } from './reports.ts';

const VELERO_LABELS = ['velero.io/restore-name', 'velero.io/backup-name'];
/** HyperCloud's webhook adds this annotation to every claim. */
const HYPERCLOUD_ANNOTATION = 'creator';

const hasForeignMarks = ({ metadata: { labels = {}, annotations = {} } }: AnyClaim): boolean =>
  HYPERCLOUD_ANNOTATION in annotations || VELERO_LABELS.some((label) => label in labels);

/** Whether `autoApprove` must skip the claim. A restore may drop the status that showed it was carried out. */
export const needsHumanApprover = (claim: AnyClaim): boolean =>
  claim.status?.needsApprover === true || hasForeignMarks(claim);

/** Whether an approved claim got its approval on another hub, or before a backup. */
export async function isApprovedElsewhere(claim: AnyClaim, hub: ObjectReader): Promise<boolean> {
  const { uid, creationTimestamp } = claim.metadata;
  const { observedUID, workflowId } = claim.status ?? {};
  if (observedUID) return observedUID !== uid;
  if (workflowId) return hasStatusOfPredecessor(claim);

  // Slipway sees the claim for the first time.
  if (hasForeignMarks(claim)) return true;
  // The claims' CRDs may have been taken over from HyperCloud, so a CRD of Slipway's own dates the install.
  const crd = await hub.get(metadataOf(crds), { name: crdNameOf(provisionedClusters) });
  const installedAt = crd?.metadata.creationTimestamp;
  if (!creationTimestamp || !installedAt) return false;
  return Date.parse(creationTimestamp) < Date.parse(installedAt);
}

/** The status fields that record on which hub the claim was approved, once it shows `report`. */
export function approvalOriginOf(
  { metadata, status }: AnyClaim,
  { reason }: Report<unknown>,
  isApproved: boolean,
): { observedUID?: string; needsApprover?: true } {
  const isRestoring = reason === AWAITING_RESTORE;
  // A restored status keeps its old UID until `isApprovedElsewhere` has seen it.
  const hasRestoredStatus = isRestoring && status?.workflowId !== undefined;
  // If the copy of the status never arrives, nothing shows whether the claim was carried out.
  const hasLostStatus = isRestoring && !hasRestoredStatus;
  const needsApprover =
    reason === APPROVED_ELSEWHERE || (!isApproved && (hasLostStatus || status?.needsApprover));
  return {
    observedUID: hasRestoredStatus ? status.observedUID : metadata.uid,
    needsApprover: needsApprover ? true : undefined,
  };
}
