import { mapTexts } from '../../common/json.ts';
import { configMaps } from '../../kube/builtin.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { chartsURLOf } from '../../sandbox/sources/example-charts.ts';
import { readExample, type DemoContext } from './context.ts';
import { followerOf } from './releases.ts';

const PLACEHOLDER_URL = 'https://charts.example.com';

/** Checks in the members themselves that each has its own values. */
export async function rollOutChart(context: DemoContext, members: string[]): Promise<ObjectKey> {
  const { folder, hub, note } = context;
  const distribution = mapTexts(readExample('distribution-helm.yaml'), (text) =>
    text === PLACEHOLDER_URL ? chartsURLOf(folder) : text,
  );
  const { metadata: key } = await hub.applyManifest(distribution as Manifest);
  await followerOf(context, key)(({ status }) => status?.phase === 'Ready');
  for (const name of members) {
    const page = (await folder.client(name).get(configMaps, key))?.data?.['index.html'];
    if (!page?.endsWith(name)) throw new Error(`${name} lacks its own greeting: it has ${page}`);
    note(`${name} serves "${page}"`);
  }
  return key;
}
