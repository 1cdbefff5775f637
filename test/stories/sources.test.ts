// A Distribution delivers a chart, and needs its repository only for a new version.
import { afterEach, expect, test } from 'vitest';
import { createDistribution, on, removeDeliveries } from '../support/delivery/deliveries.ts';
import { to } from '../support/delivery/distributions.ts';
import { teamFor } from '../support/sources/access.ts';
import { startHelmRepository } from '../support/sources/servers.ts';
import { webChart } from '../support/sources/web-chart.ts';

afterEach(removeDeliveries);

test("a chart's new version reaches the canary, and is undone while the repository is down", async () => {
  await using charts = await startHelmRepository();
  await charts.publish(webChart('1.0.0'));
  const source = { helm: { repo: charts.url, chart: 'web', version: '1.x' }, intervalSeconds: 1 };
  const shop = await createDistribution(
    { source, targets: to('member-1', 'member-2'), rollout: {} },
    { namespace: await teamFor(charts.url) },
  );
  await shop.until({ phase: 'Ready' });
  const canary = { name: 'canary', clusters: on('member-1'), soakSeconds: 3600 };
  await shop.edit({ rollout: { stages: [canary] } });

  await charts.publish(webChart('1.1.0'));
  await shop.until({ source: { version: '1.1.0' }, rollout: { revision: 2, step: 'Soaking' } });
  expect(await shop.images()).toEqual(['shop:1.1.0', 'shop:1.0.0']);

  await charts.stop();
  await shop.run('rollout undo');
  await shop.until({ rollout: { phase: 'RolledBack' } });
  expect(await shop.images()).toEqual(['shop:1.0.0', 'shop:1.0.0']);
});
