import { cloudAccounts, type CloudAccount } from '../../src/api/cloud-account.ts';
import { throwSuperseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { parseDocuments } from '../../src/kube/yaml.ts';
import { readSystemSecret } from '../../src/runtime/system-secret.ts';
import { cancellation } from '../runtime/boundary.ts';
import type { ClusterDependencies } from './dependencies.ts';
import { describeKeptVolumes } from './provisioning/kept-volumes.ts';

export const accountCheckActivities = ({ hub, platformClients }: ClusterDependencies) => ({
  /** Checks the account's add-ons and credentials. Returns a sentence for `slipway doctor`. */
  async probeAccount(name: string): Promise<string> {
    const account = (await hub.get(cloudAccounts, { name })) ?? throwSuperseded();
    await checkAddons(hub, account);
    const result = await platformClients.probeAccount({ hub, account, signal: cancellation() });
    return [result, await describeKeptVolumes(hub, name)].filter(Boolean).join('. ');
  },
});

async function checkAddons(hub: KubeClient, { metadata, spec }: CloudAccount): Promise<void> {
  for (const { name, manifest, secretRef } of spec.addons ?? []) {
    const source = `add-on ${name} of CloudAccount ${metadata.name}`;
    const text = secretRef ? (await readSystemSecret(hub, secretRef, source)).text : manifest;
    if (text) parseDocuments(text, source);
  }
}
