// vCenter has no zones of its own. An account names them, and gives each a resource pool.
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { VsphereZone } from '../../../src/api/vsphere-account.ts';
import type { WorkerPool } from '../../../src/api/worker-pools.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { vsphereAccountOf } from './settings.ts';

export function findZone(account: CloudAccount, name: string, pool?: string): VsphereZone {
  const { zones = [] } = vsphereAccountOf(account);
  const zone = zones.find((each) => each.name === name);
  if (zone) return zone;
  const others =
    formatList(
      zones.map((each) => each.name),
      10,
    ) || 'none';
  const correction = pool ? `correct the zones of pool ${pool}, or ` : '';
  throw new Stalled(
    'ZoneNotFound',
    `CloudAccount ${account.metadata.name} has no zone ${name} (it has ${others}); ${correction}ask an administrator to add it to vsphere.zones`,
  );
}

export function checkZones(account: CloudAccount, pools: readonly WorkerPool[]): void {
  for (const { name, zones = [] } of pools) {
    for (const zone of zones) findZone(account, zone, name);
  }
}
