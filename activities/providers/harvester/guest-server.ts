// The address at which a cluster's cloud provider and storage driver reach Harvester's API server.
import { isIPv4 } from 'node:net';
import { Stalled } from '../../../src/common/failures.ts';
import { configMaps, services } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { Endpoint } from '../../../src/kube/endpoint.ts';
import { hasCode, ignoring, UnreachableError } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import type { HarvesterSession } from './session.ts';

type Access = Pick<Endpoint, 'ca' | 'credentials'>;

const INGRESS = { namespace: 'kube-system', name: 'ingress-expose' };
const VIP = { namespace: 'harvester-system', name: 'vip' };

/**
 * Harvester's virtual address, or else the identity's server if that is the API server itself. Usually it
 * is Rancher's proxy, which has another certificate and accepts no ServiceAccount's token. Given the
 * cluster's `access`, this tries it there.
 */
export async function findServerForGuests(
  harvester: HarvesterSession,
  access?: Access,
): Promise<string> {
  const address = await fetchVirtualAddress(harvester);
  if (address) return `https://${address}:6443`;
  const { server } = harvester.client.endpoint;
  const isProxy = new URL(server).pathname.includes('/k8s/clusters/');
  if (!isProxy && (!access || (await checkAccepts(harvester, access)))) return server;
  throw new Stalled(
    'HarvesterAddressUnknown',
    `the cloud provider's credentials do not work at ${server}, and Slipway cannot read Harvester's own address; allow the identity to get Service ${keyText(INGRESS)} and ConfigMap ${keyText(VIP)}, then run "slipway retry"`,
  );
}

async function fetchVirtualAddress({ client }: HarvesterSession): Promise<string | undefined> {
  const ingress = await client.get(services, INGRESS).catch(ignoring(403));
  const vip = await client.get(configMaps, VIP).catch(ignoring(403));
  const candidates = [
    ...(ingress?.metadata.annotations?.['kube-vip.io/loadbalancerIPs']?.split(',') ?? []),
    vip?.data?.ip,
  ];
  return candidates
    .flatMap((each) => each?.trim() ?? [])
    .find((each) => isIPv4(each) && each !== '0.0.0.0');
}

/** The token is sent only to a server that has a certificate from Harvester's own authority. */
async function checkAccepts(
  { client, signal }: HarvesterSession,
  access: Access,
): Promise<boolean> {
  const { server, proxyURL, lookup } = client.endpoint;
  const guest = KubeClient.to({ server, proxyURL, lookup, ...access });
  try {
    await guest.until(signal).text('/api');
    return true;
  } catch (error) {
    const isUntrusted = error instanceof UnreachableError && error.isUntrusted;
    if (isUntrusted || hasCode(error, 401, 403, 404)) return false;
    throw error;
  } finally {
    guest.close();
  }
}
