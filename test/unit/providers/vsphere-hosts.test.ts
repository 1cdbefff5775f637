import { expect, test } from 'vitest';
import { hostForMaster } from '../../../activities/providers/vsphere/hosts.ts';

const hostsNamed = (count) =>
  Array.from({ length: count }, (_, index) => ({ id: `host-${index}` }));
const mostOnOneHost = (masters) =>
  Math.max(...[...Map.groupBy(masters, ({ id }) => id).values()].map(({ length }) => length));

const SIZES = [1, 2, 3, 4, 6].flatMap((hosts) => [3, 5].map((masters) => ({ hosts, masters })));

test.for(SIZES)(
  '$masters masters stay as far apart as $hosts hosts allow, through upgrades and repairs',
  (size) => {
    const hosts = hostsNamed(size.hosts);
    const fewestPossible = Math.ceil(size.masters / size.hosts);
    const masters = [];
    const add = () => masters.push(hostForMaster(hosts, masters));
    while (masters.length < size.masters) add();
    expect(mostOnOneHost(masters)).toBe(fewestPossible);

    for (let broken = 0; broken < size.masters; broken++) {
      masters.splice(broken, 1);
      add();
      expect(mostOnOneHost(masters)).toBe(fewestPossible);
      // An upgrade adds a master before it retires the oldest.
      for (let replaced = 0; replaced < size.masters; replaced++) {
        add();
        masters.shift();
        expect(mostOnOneHost(masters)).toBe(fewestPossible);
      }
    }
  },
);
