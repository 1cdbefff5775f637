import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import type { KubeClient } from '../../../src/kube/client.ts';

/** Whether a delivery of the release would be an upgrade: Slipway has installed it, or Helm has and `adopts` is set. */
export function fetchIsInstalled(
  _member: KubeClient,
  _release: Pick<HelmRelease, 'name' | 'namespace'>,
  _owner: { id: string; adopts: boolean },
): Promise<boolean> {
  return Promise.resolve(false);
}
