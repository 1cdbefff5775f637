// What Slipway asks a member before it renders a chart for it.
import pLimit from 'p-limit';
import { z } from 'zod';
import { annotations } from '../../../src/api/names.ts';
import { isOfTeam } from '../../../src/delivery/intent/owner-id.ts';
import type { ChartInputs } from '../../../src/delivery/sources/render/source-folder.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { keyIn, type KubeObject, type Manifest } from '../../../src/kube/objects.ts';
import { ownerMarkOf, type Owner } from '../objects/ownership.ts';

const READS_AT_ONCE = 8;

/** Every group with its kinds in one answer, which Kubernetes has served since 1.30, and as a beta since 1.27. */
const AGGREGATED_DISCOVERY = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

const groupList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().optional() }).optional(),
      versions: z.array(
        z.object({
          version: z.string(),
          resources: z
            .array(z.object({ responseKind: z.object({ kind: z.string() }).nullish() }))
            .nullish(),
        }),
      ),
    }),
  ),
});

/** What a chart sees as `.Capabilities`. */
export async function fetchCapabilities(
  member: KubeClient,
): Promise<Pick<ChartInputs, 'kubeVersion' | 'apiVersions'>> {
  const [kubeVersion, apiVersions] = await Promise.all([member.version(), fetchApis(member)]);
  return { kubeVersion, apiVersions: [...new Set(apiVersions)].sort() };
}

async function fetchApis(member: KubeClient): Promise<string[]> {
  const answers = await Promise.all(
    ['/api', '/apis'].map((path) =>
      member.send({ method: 'GET', path, accept: AGGREGATED_DISCOVERY, acceptsGzip: true }),
    ),
  );
  const lists = z.array(groupList).safeParse(answers);
  if (!lists.success) return fetchApisGroupByGroup(member);
  return lists.data
    .flatMap(({ items }) => items)
    .flatMap(({ metadata, versions }) =>
      versions.flatMap(({ version, resources }) => {
        const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
        const kinds = (resources ?? []).flatMap(({ responseKind }) => responseKind?.kind || []);
        return [apiVersion, ...kinds.map((kind) => `${apiVersion}/${kind}`)];
      }),
    );
}

async function fetchApisGroupByGroup(member: KubeClient): Promise<string[]> {
  const [versions, resources] = await Promise.all([
    member.versionsOf(),
    member.deletableResources(),
  ]);
  return [...versions, ...resources.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`)];
}

export type Reader = Pick<Owner, 'namespace' | 'isConfined'>;

/**
 * The member's copies of these objects, from which generated values are taken over. A chart can copy such a
 * value anywhere, so a team reads only what it could take over. It need not have asked to: if it asks later,
 * this render is delivered, and must not replace a password.
 */
export async function fetchLiveCopies(
  member: KubeClient,
  objects: readonly Manifest[],
  reader: Reader,
): Promise<Manifest[]> {
  const found = await pLimit(READS_AT_ONCE).map(objects, async (object): Promise<Manifest[]> => {
    const resource = await member.discover(object);
    if (!resource) return [];
    const key = keyIn(resource, object.metadata);
    if (reader.isConfined && key.namespace !== reader.namespace) return [];
    const live = await member.get(resource, key);
    if (!live || !mayRead(reader, live)) return [];
    const { apiVersion, kind, metadata } = object;
    return [
      { ...live, apiVersion, kind, metadata: { ...live.metadata, namespace: metadata.namespace } },
    ];
  });
  return found.flat();
}

function mayRead({ namespace, isConfined }: Reader, live: KubeObject): boolean {
  const mark = ownerMarkOf(live) ?? live.metadata.annotations?.[annotations.releasedBy];
  return !isConfined || mark === undefined || isOfTeam(namespace, mark);
}
