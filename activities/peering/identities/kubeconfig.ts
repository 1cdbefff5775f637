import {
  liqoAnnotations,
  liqoLabels,
  liqoNames,
  peeringMarks,
  peerOf,
} from '../../../src/api/liqo-names.ts';
import { identities } from '../../../src/api/liqo.ts';
import { digest } from '../../../src/common/digest.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { optionalTimestamp } from '../../../src/peering/credentials/credential-report.ts';
import { renderKubeconfigSecret } from '../../../src/peering/credentials/kubeconfig.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import { identityLifecycle } from '../../../src/peering/identities/lifecycle.ts';
import { fetchKubeconfigSecret } from '../../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext } from '../common/context.ts';
import { ownerReferencesTo } from '../common/writes.ts';
import { fetchIdentityKey } from './private-key.ts';
import { ensureRenew } from './renewal.ts';

export const kubeconfigActivities = (dependencies: MemberDependencies) => ({
  async writeKubeconfig(
    precondition: Precondition<'Identity'>,
  ): Promise<{ secret: string; expiresAt?: number }> {
    const context = await loadObjectContext(dependencies, identityLifecycle, precondition);
    const { member, object: identity } = context;
    const { clusterID, type, namespace, authParams } = identity.spec ?? {};
    const data = secretData(renderKubeconfigSecret(identity, await fetchIdentityKey(context)));
    const key = {
      namespace: precondition.namespace,
      name: liqoNames.kubeconfig(precondition.name),
    };
    const existing = await fetchKubeconfigSecret(member, identity);
    if (existing && peerOf(existing) === undefined) {
      throw new Stalled(
        'NameTaken',
        `Secret ${keyText(key)} exists and is not a peer's kubeconfig; delete it and run "slipway retry", or give the Identity another name`,
      );
    }
    const isControlPlane = type === 'ControlPlane';
    await member.apply(secrets, {
      metadata: {
        ...key,
        labels: {
          [liqoLabels.peer]: required(clusterID, 'spec.clusterID'),
          [liqoLabels.identityType]: required(type, 'spec.type'),
        },
        annotations: {
          [peeringMarks.digest]: digest(data.kubeconfig),
          ...(isControlPlane && {
            [liqoAnnotations.remoteNamespace]: required(namespace, 'spec.namespace'),
          }),
        },
        ownerReferences: ownerReferencesTo(identities, identity),
      },
      data,
    });
    if (isControlPlane) await ensureRenew(context, 'permanent');
    const expiresAt = validityOf(authParams?.signedCRT)?.expiresAt;
    await context.setStatus(({ status }) => ({
      ...status,
      kubeconfigSecretRef: { name: key.name },
      expiresAt: optionalTimestamp(expiresAt),
    }));
    return { secret: keyText(key), expiresAt };
  },
});
