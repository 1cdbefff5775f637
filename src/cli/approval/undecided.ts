import { approvals, type Approval } from '../../api/approval.ts';
import type { KubeClient } from '../../kube/client.ts';
import { selectionOf } from '../../runtime/approvals/objects.ts';
import type { Target } from '../hub/targets.ts';

export async function fetchUndecidedOf(
  hub: KubeClient,
  { kind, key }: Target,
): Promise<Approval[]> {
  const found = await hub.list(approvals, selectionOf({ kind: kind.kind, ...key }));
  return found.filter(({ spec }) => !spec.decision && spec.subject.kind === kind.kind);
}
