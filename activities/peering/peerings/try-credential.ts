import { resourceSlices, type Identity } from '../../../src/api/liqo.ts';
import { messageOf, throwSuperseded } from '../../../src/common/failures.ts';
import { hasCode, UnreachableError } from '../../../src/kube/errors.ts';
import { openLink, type ProviderLink } from '../../../src/peering/peers/link.ts';
import {
  fetchControlPlaneIdentity,
  fetchKubeconfigSecret,
} from '../../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadPeeringContext } from './context.ts';

const CALL_TIMEOUT_MS = 5000;

export const tryCredentialActivities = (dependencies: MemberDependencies) => ({
  /** Makes one real call to the provider, with the kubeconfig as the consumer has it. */
  async tryCredential(
    precondition: Precondition<'Peering'>,
  ): Promise<Pick<ProviderLink, 'usesHubRoute'>> {
    const { consumer, provider } = await loadPeeringContext(dependencies, precondition);
    const identity =
      (await fetchControlPlaneIdentity(consumer.member, provider.clusterID)) ?? throwSuperseded();
    const kubeconfig =
      (await fetchKubeconfigSecret(consumer.member, identity)) ?? throwSuperseded();
    const { client, namespace, usesHubRoute } = await openLink(
      dependencies.hub,
      kubeconfig,
      provider.name,
      consumer.name,
    );
    try {
      await client.until(AbortSignal.timeout(CALL_TIMEOUT_MS)).list(resourceSlices, { namespace });
      return { usesHubRoute };
    } catch (error) {
      throw new Error(
        `The credential was issued, but does not work: ${messageOf(error)}; ${adviceFor(error, identity)}`,
      );
    } finally {
      client.close();
    }
  },
});

function adviceFor(error: unknown, { spec }: Identity): string {
  if (error instanceof UnreachableError) {
    return 'check spec.apiServer, spec.caData and spec.proxyURL';
  }
  if (!hasCode(error, 401)) return "check the provider's Tenant and its bindings";
  return spec?.authParams?.awsConfig
    ? 'check spec.peering.eks.clusterName, and that the IAM user is mapped into the cluster'
    : 'if something in front of the API server refuses this type of key, delete the Peering and apply it again with keyType RSA';
}
