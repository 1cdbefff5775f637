/** `status.reason` of a claim whose approver gave none, in the original API's words. */
export const DECISION_REASONS = {
  Awaiting: 'Waiting for admin approval',
  Approved: 'Administrator approve the claim',
  Rejected: 'Administrator reject the claim',
  'Cluster Deleted': 'cluster is deleted',
};
