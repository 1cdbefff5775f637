import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { roleBindings } from '../../kube/builtin.ts';
import { ignoring } from '../../kube/errors.ts';
import { metadataOf } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';

const roleBindingNames = metadataOf(roleBindings);

/**
 * Whether an administrator has bound `slipway-secret-reader` to Slipway in this namespace. The right to read
 * Secrets does not tell, since Cluster API's role gives that everywhere. The right to list RoleBindings
 * comes only with this role, and it also lets the watcher see the binding arrive.
 */
export const isSecretReaderIn = async (hub: ObjectReader, namespace: string): Promise<boolean> =>
  namespace === SYSTEM_NAMESPACE ||
  (await hub.list(roleBindingNames, { namespace }).catch(ignoring(403))) !== undefined;
