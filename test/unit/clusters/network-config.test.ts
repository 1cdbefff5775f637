import { expect, test } from 'vitest';
import { networkConfig } from '../../../src/clusters/kubeadm/network-config.ts';

const macAddress = '00:50:56:aa:bb:01';

test('a card on DHCP is found by its MAC address, is named like its entry, and asks by that address', () => {
  expect(networkConfig([{ macAddress: macAddress.toUpperCase(), dnsServers: [] }])).toEqual({
    version: 2,
    ethernets: {
      eth0: {
        match: { macaddress: macAddress },
        'set-name': 'eth0',
        dhcp4: true,
        'dhcp-identifier': 'mac',
      },
    },
  });
});

test('a card with a static address has its gateway and DNS, and does not ask DHCP', () => {
  const card = {
    macAddress,
    static: { address: '192.0.2.10', prefixLength: 24, gateway: '192.0.2.1' },
    dnsServers: ['192.0.2.2', '192.0.2.3'],
    searchDomains: ['corp.example'],
  };
  expect(networkConfig([card]).ethernets.eth0).toEqual({
    match: { macaddress: macAddress },
    'set-name': 'eth0',
    dhcp4: false,
    addresses: ['192.0.2.10/24'],
    gateway4: '192.0.2.1',
    nameservers: { addresses: ['192.0.2.2', '192.0.2.3'], search: ['corp.example'] },
  });
});

test('the lease of a later card does not take the default route from an earlier one', () => {
  const cards = ['01', '02', '03'].map((end) => ({ macAddress: `00:50:56:aa:bb:${end}` }));
  const metrics = Object.entries(networkConfig(cards).ethernets).map(([name, ethernet]) => [
    name,
    ethernet['dhcp4-overrides']?.['route-metric'],
  ]);
  expect(metrics).toEqual([
    ['eth0', undefined],
    ['eth1', 2001],
    ['eth2', 2002],
  ]);
});
