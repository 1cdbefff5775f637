// A dependency has to follow its health, and to find its dependents before it removes anything. So that no
// Distribution need list its namespace for that, each dependent writes its own name into the dependency's
// `status.dependents`, and keeps in `status.dependencies` where it may have done so.
import { isDeepStrictEqual } from 'node:util';
import { distributions, type Distribution } from '../../api/distribution.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring, retryOnConflict } from '../../kube/errors.ts';
import { dependencyNamesOf, fetchSibling, type Reached } from './graph.ts';

const linksWantedBy = (object: Distribution): string[] =>
  dependencyNamesOf(object).filter((name) => name !== object.metadata.name);

const linksRecordedBy = ({ status }: Distribution): string[] => status?.dependencies ?? [];

const isLinked = ({ status }: Distribution, dependent: Distribution): boolean =>
  status?.dependents?.includes(dependent.metadata.name) === true;

export function hasOutdatedLinks(
  object: Distribution,
  dependencies: ReadonlyMap<string, Reached>,
): boolean {
  if (object.metadata.deletionTimestamp) return false;
  const wanted = linksWantedBy(object);
  const existing = wanted.flatMap((name) => dependencies.get(name)?.distribution ?? []);
  return (
    !isDeepStrictEqual(wanted, linksRecordedBy(object)) ||
    existing.some((dependency) => !isLinked(dependency, object))
  );
}

/** Returns whether anything changed. The order of the writes leaves no link unrecorded after a crash. */
export async function updateLinks(hub: KubeClient, object: Distribution): Promise<boolean> {
  const [wanted, recorded] = [linksWantedBy(object), linksRecordedBy(object)];
  const dropped = recorded.filter((name) => !wanted.includes(name));
  const changes = await setLinks(hub, object, dropped, false);
  if (!isDeepStrictEqual(wanted, recorded)) {
    changes.push(await patchList(hub, object, 'dependencies', wanted));
  }
  changes.push(...(await setLinks(hub, object, wanted, true)));
  return changes.includes(true);
}

export async function removeLinks(hub: KubeClient, object: Distribution): Promise<void> {
  await setLinks(hub, object, linksRecordedBy(object), false);
}

function setLinks(
  hub: KubeClient,
  dependent: Distribution,
  dependencies: readonly string[],
  isWanted: boolean,
): Promise<boolean[]> {
  const { name } = dependent.metadata;
  async function setLink(dependencyName: string): Promise<boolean> {
    const dependency = await fetchSibling(hub, dependent, dependencyName);
    if (!dependency || isLinked(dependency, dependent) === isWanted) return false;
    const others = (dependency.status?.dependents ?? []).filter((each) => each !== name);
    return patchList(hub, dependency, 'dependents', isWanted ? [...others, name].sort() : others);
  }
  return Promise.all(dependencies.map((each) => retryOnConflict(() => setLink(each))));
}

/** The write is conditional on the version that was read. Returns whether it changed the object. */
async function patchList(
  hub: KubeClient,
  { metadata }: Distribution,
  field: 'dependencies' | 'dependents',
  names: string[],
): Promise<boolean> {
  const { resourceVersion } = metadata;
  const patch = {
    metadata: { resourceVersion },
    status: { [field]: names.length > 0 ? names : null },
  };
  const after = await hub.patch(distributions, metadata, patch, 'status').catch(ignoring(404));
  return after?.metadata.resourceVersion !== resourceVersion;
}
