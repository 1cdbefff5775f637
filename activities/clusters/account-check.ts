import { cloudAccounts, type CloudAccount } from '../../src/api/cloud-account.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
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
    const stored = secretRef && (await readSystemSecret(hub, secretRef, source));
    const documents = parseDocuments(stored?.text ?? manifest ?? '', source);
    // kubectl stores what a pipe gives it, even if the command before it has failed.
    if (stored && documents.length === 0) {
      throw new Stalled(
        'InvalidAddon',
        `${source} is empty; store its manifest in ${stored.source}, or remove it from spec.addons`,
      );
    }
  }
}
