// CEL expressions that tell who makes a request.
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { groupOf } from '../../kube/refs.ts';
import { SERVICE_ACCOUNT } from '../roles.ts';

/** Only Slipway and administrators may update a ProvisionedCluster, so this right identifies them. */
export const MAY_EDIT_CLUSTERS = `authorizer.group('${groupOf(provisionedClusters)}').resource('${provisionedClusters.plural}').namespace(request.?namespace.orValue('')).check('update').allowed()`;

export const IS_SLIPWAY = `request.userInfo.username == 'system:serviceaccount:${SYSTEM_NAMESPACE}:${SERVICE_ACCOUNT.name}'`;
