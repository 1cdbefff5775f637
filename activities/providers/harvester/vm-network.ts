// A VM's network cards, as KubeVirt and as cloud-init see them.
import { networkConfig } from '../../../src/clusters/kubeadm/network-config.ts';
import { digest } from '../../../src/common/digest.ts';
import { toYaml } from '../../../src/kube/yaml.ts';

export interface VmAddress {
  /** The position, in the machine's `networks`, of the card that has the address. */
  card: number;
  address: string;
  prefixLength: number;
  gateway: string;
  dnsServers?: string[];
  dnsSearch?: string[];
  /** The IPPool that records it, if any. */
  pool?: string;
}

/**
 * Slipway chooses the MAC addresses, so that cloud-init can tell the cards apart on the first boot. They
 * are the same on every attempt, and 02 marks them as locally administered.
 */
export const macAddressesOf = (namespace: string, owner: string, count: number): string[] =>
  Array.from({ length: count }, (_, card) => {
    const digits = digest([namespace, owner, card]).slice(0, 10);
    return `02${digits.replaceAll(/../g, ':$&')}`;
  });

/** Without it, cloud-init asks DHCP for the first card only, and under a name that clones of an image share. */
export function networkDataOf(macAddresses: string[], own: VmAddress | undefined): string {
  const cards = macAddresses.map((macAddress, card) =>
    card === own?.card
      ? { macAddress, static: own, dnsServers: own.dnsServers, searchDomains: own.dnsSearch }
      : { macAddress },
  );
  return toYaml(networkConfig(cards));
}
