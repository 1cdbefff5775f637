// The namespace on the hub in which a cluster's autoscaler lives.
import {
  AUTOSCALER_NAME,
  autoscalerNamespaceOf,
  autoscalerRoleNames,
  machineObjects,
  RETIRING_FINALIZER,
  type MachineObject,
} from '../../../src/api/autoscaler.ts';
import {
  belongsTo,
  managedBySlipway,
  markOf,
  SERVICE_ACCOUNT_NAME,
  SYSTEM_NAMESPACE,
} from '../../../src/api/names.ts';
import { tenancyLabels } from '../../../src/api/tenancy.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { deployments, namespaces } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import { binding } from '../../../src/runtime/rbac.ts';

/** How long the hub's authorizer and admission policies may take to notice a new object. */
const NOTICE_MS = 10_000;

/** Returns once Slipway has its rights in the namespace. */
export async function ensureAutoscalerNamespace(
  hub: KubeClient,
  spec: { id: string },
  signal: AbortSignal,
): Promise<void> {
  const name = autoscalerNamespaceOf(spec);
  const labels = {
    ...managedBySlipway,
    ...markOf(spec),
    [tenancyLabels.podSecurity]: 'restricted',
  };
  const found =
    (await hub.get(namespaces, { name })) ??
    (await hub.create(namespaces, { metadata: { name, labels } }));
  if (!belongsTo(spec, found)) {
    throw new Error(
      `namespace ${name} exists on the hub, but Slipway did not create it; an administrator must delete it`,
    );
  }
  if (found.metadata.deletionTimestamp) {
    await releaseMachineObjects(hub, name);
    throw new Error(`namespace ${name} is being deleted; Slipway creates it again once it is gone`);
  }

  const bind = (role: string, account: ObjectKey): Promise<unknown> =>
    hub.applyManifest(
      binding({ kind: 'ClusterRole', metadata: { name: role } }, account, role, name),
    );
  const takeRights = async (): Promise<true> => {
    await bind(autoscalerRoleNames.manager, {
      namespace: SYSTEM_NAMESPACE,
      name: SERVICE_ACCOUNT_NAME,
    });
    await bind(autoscalerRoleNames.autoscaler, { namespace: name, name: AUTOSCALER_NAME });
    await hub.get(deployments, { namespace: name, name: AUTOSCALER_NAME });
    return true;
  };
  const hasRights = await pollFor(() => takeRights().catch(ignoring(403, 404)), {
    timeoutMs: NOTICE_MS,
    signal,
  });
  // A last try, whose error says what is refused.
  if (!hasRights) await takeRights();
}

/** Leaves a namespace alone that lacks the cluster's mark. */
export async function deleteAutoscalerNamespace(
  hub: KubeClient,
  spec: { id: string },
): Promise<void> {
  const name = autoscalerNamespaceOf(spec);
  const found = await hub.get(namespaces, { name });
  if (!found || !belongsTo(spec, found)) return;
  await releaseMachineObjects(hub, name);
  if (!found.metadata.deletionTimestamp) await hub.delete(namespaces, found.metadata);
}

async function releaseMachineObjects(hub: KubeClient, namespace: string): Promise<void> {
  const all = (await hub.list(machineObjects, { namespace }).catch(ignoring(404))) ?? [];
  for (const object of all) await releaseMachineObject(hub, object);
}

export async function releaseMachineObject(
  hub: KubeClient,
  { metadata }: MachineObject,
): Promise<void> {
  if (!metadata.finalizers?.includes(RETIRING_FINALIZER)) return;
  const finalizers = metadata.finalizers.filter((each) => each !== RETIRING_FINALIZER);
  await hub.patch(machineObjects, metadata, { metadata: { finalizers } }).catch(ignoring(404));
}
