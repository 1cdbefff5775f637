// A server copies a pod's `serviceAccountName` into the older `serviceAccount`, and back whenever the first is
// empty. So dropping it from a manifest would leave the pods with the account, unless the copy goes too.
import { valueAt } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { appliedFieldsOf } from '../health/fingerprint.ts';
import { withObstaclesClaimed } from './obstacles.ts';

const POD_SPECS = [
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
];

/** It is `live` itself unless the manifest drops a `serviceAccountName` that Slipway applied. */
export function withAliasesClaimed(live: KubeObject, object: Manifest): KubeObject {
  const aliases = POD_SPECS.flatMap((names) => {
    const steps = names.map((name) => `f:${name}`);
    const isDropped =
      valueAt(live, ...names, 'serviceAccount') &&
      !valueAt(object, ...names, 'serviceAccountName') &&
      valueAt(appliedFieldsOf(live), ...steps, 'f:serviceAccountName');
    return isDropped ? [[...steps, 'f:serviceAccount']] : [];
  });
  return withObstaclesClaimed(live, object, aliases);
}
