import type { Cluster } from '../../api/cluster.ts';
import { deployments } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { peeringSettingsOf } from './scope.ts';

const CONTROLLER_MANAGER = 'controller-manager';

const controllerManagers = {
  ...deployments,
  labelSelector: `app.kubernetes.io/name=${CONTROLLER_MANAGER}`,
};

/** The tag of an image, if that is a release. A suffix such as `-rc.1` and a digest are left out. */
const RELEASE_TAG = /:v?(\d+\.\d+\.\d+)[-\w.]*(@.*)?$/;

/** Liqo shows its version only in the image of its controller manager, which is where `liqoctl version` looks. */
export async function fetchLiqoVersion(
  member: ObjectReader,
  cluster: Cluster,
): Promise<string | undefined> {
  const { namespace } = peeringSettingsOf(cluster);
  const [container, another] = (await member.list(controllerManagers, { namespace }))
    .flatMap(({ spec }) => spec?.template.spec?.containers ?? [])
    .filter(({ name }) => name === CONTROLLER_MANAGER);
  const release = another ? undefined : RELEASE_TAG.exec(container?.image ?? '')?.[1];
  return release && `v${release}`;
}
