// The addresses that cloud-init gives a VM's cards.
import { z } from 'zod';
import { parseDocuments } from '../../../kube/yaml.ts';

export interface Card {
  name: string;
  macAddress?: string;
}

const networkConfig = z.object({
  version: z.literal(2),
  ethernets: z.record(
    z.string(),
    z.object({
      match: z.object({ macaddress: z.string() }),
      dhcp4: z.boolean().optional(),
      addresses: z.array(z.string()).optional(),
    }),
  ),
});

let leasesGiven = 0;

function nextLease(): string {
  leasesGiven++;
  return `198.18.${(leasesGiven >> 8) & 255}.${leasesGiven & 255}`;
}

/** The address of each card. Without network data, cloud-init brings up only the first. */
export function addressesOf(
  cards: Card[],
  networkData: string | undefined,
): (string | undefined)[] {
  if (!networkData) return cards.map((_, index) => (index === 0 ? nextLease() : undefined));
  const { ethernets } = networkConfig.parse(parseDocuments(networkData, 'the network data')[0]);
  return cards.map(({ macAddress }) => {
    const own = Object.values(ethernets).find(({ match }) => match.macaddress === macAddress);
    return own?.dhcp4 ? nextLease() : own?.addresses?.[0]?.split('/')[0];
  });
}
