import { z } from 'zod';
import { cloudAccounts, type CloudAccount } from '../../../src/api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { awsSettings } from '../../../src/clusters/blueprint/claim.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import { signIn } from '../../providers/aws/access.ts';
import type { ProviderInput } from '../../providers/contract.ts';
import {
  checkAvailable,
  withHarvester,
  type HarvesterAccess,
} from '../../providers/harvester/session.ts';
import { explain, logIn } from '../../providers/vsphere/session.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { ClusterDependencies } from '../dependencies.ts';

type Input = Omit<ProviderInput, 'cluster'>;

/** One harmless call each. They say what they found. */
const PROBES: Record<CloudAccount['spec']['provider'], (input: Input) => Promise<string>> = {
  async AWS({ hub, account, signal }) {
    const { metadata, spec } = account;
    const built = (await hub.list(provisionedClusters)).find(
      (cluster) => cluster.spec.accountName === metadata.name,
    );
    const region =
      (built && awsSettings(built.spec).region) ??
      spec.images?.find((image) => image.region)?.region ??
      'us-east-1';
    const connect = await signIn({
      hub,
      account,
      region,
      signal,
      sessionName: 'slipway-doctor',
      endpointOf: () => spec.aws.endpoint,
    });
    const { EC2 } = await import('@aws-sdk/client-ec2');
    const ec2 = connect(EC2, 'ec2');
    await ec2.describeAvailabilityZones({}).finally(() => ec2.destroy());
    return `EC2 in ${region} accepts its credentials`;
  },

  async vSphere(input) {
    const { vcenter, access } = await logIn(input);
    await vcenter.list('Datacenter', z.object({ name: z.string() })).catch((error: unknown) => {
      throw explain(error, input.account);
    });
    return `vCenter ${access.server} accepts its login`;
  },

  async Harvester({ hub, account: { metadata, spec }, signal }) {
    if (!spec.credentialsSecretRef) {
      return 'it has no credentials of its own, so each template brings them';
    }
    const identitySecret = { namespace: SYSTEM_NAMESPACE, ...spec.credentialsSecretRef };
    const home = { identitySecret, targetNamespace: 'default' } as HarvesterAccess['home'];
    const referrer = { name: `CloudAccount ${metadata.name}`, namespace: SYSTEM_NAMESPACE };
    await withHarvester({ hub, signal, home, referrer }, checkAvailable);
    return 'Harvester accepts its kubeconfig';
  },
};

export const accountCheckActivities = ({ hub, vcenters }: ClusterDependencies) => ({
  async probeAccount(name: string): Promise<string> {
    const account = (await hub.get(cloudAccounts, { name })) ?? throwSuperseded();
    for (const { name: addon, manifest = '', secretRef } of account.spec.addons ?? []) {
      const source = `add-on ${addon} of CloudAccount ${name}`;
      parseDocuments(
        secretRef ? (await readSystemSecret(hub, secretRef, source)).text : manifest,
        source,
      );
    }
    return PROBES[account.spec.provider]({ hub, vcenters, account, signal: cancellation() });
  },
});
