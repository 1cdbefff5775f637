import type { Tenant } from '../../../src/api/liqo.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { PeerScope } from '../../../src/peering/peers/scope.ts';
import { findCopyProblem } from '../../../src/peering/replication/eligibility.ts';
import { readCopyInputs } from '../../../src/peering/replication/inputs.ts';
import type { Replicated } from '../../../src/peering/replication/replicated.ts';

/** The Tenant under which a copy is answered. If the copy may no longer be answered, the work is superseded. */
export async function fetchUndrainedTenant(
  copy: Replicated,
  scope: PeerScope,
  provider: KubeClient,
): Promise<Tenant> {
  const { inputs, tenant } = await readCopyInputs(copy, scope, provider);
  if (!tenant || findCopyProblem(inputs) || inputs.tenantCondition === 'Drained') throwSuperseded();
  return tenant;
}
