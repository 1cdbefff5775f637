// cloud-init's network configuration, version 2. An image with netplan gets it as it is. On any other,
// cloud-init translates it, so it keeps to what both understand.
import type { JsonObject } from '../../common/json.ts';

export interface StaticAddress {
  /** An IPv4 address, without its prefix length. */
  address: string;
  prefixLength: number;
  /** At most one card of a machine should have a gateway, and it should be the first. */
  gateway?: string;
}

export interface NetworkCard {
  macAddress: string;
  /** Without it, the card asks DHCP. */
  static?: StaticAddress;
  /** On DHCP, with netplan: the card does not give its lease back, and keeps the address if the server is away. */
  keepsLease?: boolean;
  dnsServers?: readonly string[];
  searchDomains?: readonly string[];
}

/** Higher than any metric that a guest gives its first card: systemd-networkd's is 1024. */
const LATER_CARD_METRIC = 2000;

/** The name that the guest gives the card at this position. */
export const cardNameOf = (index: number): string => `eth${index}`;

/** The default route leads through the first card that offers one. */
export const networkConfig = (cards: readonly NetworkCard[]): JsonObject => ({
  version: 2,
  ethernets: Object.fromEntries(
    cards.map((card, index) => [cardNameOf(index), ethernetOf(card, index)]),
  ),
});

function ethernetOf(card: NetworkCard, index: number): JsonObject {
  const { dnsServers = [], searchDomains = [] } = card;
  const nameservers = {
    ...(dnsServers.length > 0 && { addresses: [...dnsServers] }),
    ...(searchDomains.length > 0 && { search: [...searchDomains] }),
  };
  return {
    // cloud-init compares this with the kernel's text, which is in lower case.
    match: { macaddress: card.macAddress.toLowerCase() },
    // Without netplan, older cloud-init takes the entry's key for the card's name, and renames the card
    // only if this is set. Some versions also fail on DNS servers unless the two names are equal.
    'set-name': cardNameOf(index),
    ...(card.static ? staticSettings(card.static) : dhcpSettings(card, index)),
    ...(Object.keys(nameservers).length > 0 && { nameservers }),
  };
}

const staticSettings = ({ address, prefixLength, gateway }: StaticAddress): JsonObject => ({
  dhcp4: false,
  addresses: [`${address}/${prefixLength}`],
  // netplan prefers `routes`, but for ifupdown cloud-init turns those into calls of `route`, which an
  // image may lack.
  ...(gateway && { gateway4: gateway }),
});

const dhcpSettings = ({ keepsLease }: NetworkCard, index: number): JsonObject => ({
  dhcp4: true,
  // Clones of one image may share a machine id, from which the default identifier is made.
  'dhcp-identifier': 'mac',
  ...(keepsLease && { critical: true }),
  ...(index > 0 && { 'dhcp4-overrides': { 'route-metric': LATER_CARD_METRIC + index } }),
});
