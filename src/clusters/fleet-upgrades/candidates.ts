// How each cluster that a FleetUpgrade selects stands with it.
import { applications } from '../../api/application.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { clusters, stateOf, type Cluster } from '../../api/cluster.ts';
import type { ClusterGroup, FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { annotations, belongsTo, registeredName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { catchProblem, type Problem } from '../../common/failures.ts';
import { formatList, truncate } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import { keyText } from '../../kube/objects.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { blueprintOf, pathTo } from '../blueprint/blueprint.ts';
import type { Platforms } from '../blueprint/platform.ts';
import { currentReportOf } from '../provisioned/current-report.ts';
import { isRestored } from '../provisioned/state.ts';

const MESSAGE_LENGTH = 400;
const MOST_EXCUSED = 200;

export type ClusterStanding = Pick<ClusterGroup, 'state' | 'message'>;

export interface Candidate extends Selectable {
  cluster: ProvisionedCluster;
  standing: ClusterStanding;
  /** The versions that it would take in turn. */
  path: string[];
  /** Why it could not even begin. */
  problem?: Problem;
  /** The Applications on it that are not healthy. */
  ailing: string[];
}

/** What a FleetUpgrade leaves on a cluster, in the same write as the version. */
interface Mark {
  name: string;
  version: string;
  retry?: string;
  /** The Applications that were unhealthy before it began, and so prove nothing. */
  excused: string[];
}

function markOn({ metadata }: ProvisionedCluster, upgrade: FleetUpgrade): Mark | undefined {
  const mark = JSON.parse(metadata.annotations?.[annotations.upgradedBy] ?? '{}') as Mark;
  return mark.name === upgrade.metadata.name && mark.version === upgrade.spec.version
    ? mark
    : undefined;
}

const retryOf = ({ metadata }: FleetUpgrade): string | undefined =>
  metadata.annotations?.[annotations.retry];

export const markFor = (upgrade: FleetUpgrade, { cluster, ailing }: Candidate): string =>
  JSON.stringify({
    name: upgrade.metadata.name,
    version: upgrade.spec.version,
    retry: retryOf(upgrade),
    excused: markOn(cluster, upgrade)?.excused ?? ailing.slice(0, MOST_EXCUSED),
  } satisfies Mark);

export async function candidatesOf(
  upgrade: FleetUpgrade,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<Candidate[]> {
  const [built, fleet, accounts, ailingOn] = await Promise.all([
    hub.list(provisionedClusters),
    hub.list(clusters),
    hub.list(cloudAccounts),
    ailingApplications(hub),
  ]);
  const members = new Map(fleet.map((member) => [member.metadata.name, member]));
  const candidates: Candidate[] = [];
  for (const cluster of built.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const name = registeredName(cluster.metadata.name, cluster.metadata.namespace);
    const member = members.get(name);
    const selectable = { name, region: member?.spec?.region, labels: member?.metadata.labels };
    if (
      !member ||
      !belongsTo(cluster.spec, member) ||
      !selects(upgrade.spec.clusters, selectable)
    ) {
      continue;
    }
    const account = accounts.find(({ metadata }) => metadata.name === cluster.spec.accountName);
    let path: string[] = [];
    const problem =
      account && isOlder(cluster.spec.version, upgrade.spec.version)
        ? catchProblem(
            () => (path = pathTo(blueprintOf(cluster, account, platforms), upgrade.spec.version)),
          )
        : undefined;
    const ailing = ailingOn.get(name)?.toSorted() ?? [];
    const { state, message } = await standingOf(upgrade, cluster, member, ailing, hub, platforms);
    const standing = { state, message: message && truncate(message, MESSAGE_LENGTH) };
    candidates.push({ ...selectable, cluster, standing, path, problem, ailing });
  }
  return candidates.sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function ailingApplications(hub: ObjectReader): Promise<Map<string, string[]>> {
  const ailing = new Map<string, string[]>();
  for (const { metadata, status } of await hub.list(applications)) {
    for (const { clusters: names, health = 'Healthy' } of status?.copies ?? []) {
      if (health === 'Healthy' || health === 'Suspended') continue;
      for (const name of names) ailing.set(name, [...(ailing.get(name) ?? []), keyText(metadata)]);
    }
  }
  return ailing;
}

async function standingOf(
  upgrade: FleetUpgrade,
  cluster: ProvisionedCluster,
  member: Cluster,
  ailing: string[],
  hub: ObjectReader,
  platforms: Platforms,
): Promise<ClusterStanding> {
  // It holds its place, and gets no retry, which would accept whatever its backup does not know.
  if (isRestored(cluster)) {
    return { state: 'Queued', message: 'it was restored, and is not known to match its backup' };
  }
  const { version: target } = upgrade.spec;
  const { version } = cluster.status ?? {};
  const mark = markOn(cluster, upgrade);
  const isThere = version !== undefined && !isOlder(version, target);
  if (isThere && !mark) return { state: 'Upgraded', message: `it was on ${version} already` };

  const { state, message } = await currentReportOf(cluster, hub, platforms);
  const isThisTry = mark !== undefined && mark.retry === retryOf(upgrade);
  const away = stateOf(member) === 'Approved' ? undefined : `it is ${stateOf(member)}`;
  const trouble = isPaused(cluster) ? 'it is paused' : state === 'NotReady' ? message : away;
  if (isOlder(cluster.spec.version, target)) {
    if (isThisTry) {
      return { state: 'Failed', message: `it was taken back to ${cluster.spec.version}` };
    }
    if (trouble) return { state: 'Unavailable', message: trouble };
    return { state: state === 'Progressing' || !version ? 'Queued' : 'Waiting' };
  }
  if (state === 'Progressing' && !isPaused(cluster)) return { state: 'Upgrading' };
  if (state === 'Stalled') return isThisTry ? { state: 'Failed', message } : { state: 'Waiting' };
  if (trouble) return { state: 'Unhealthy', message: trouble };
  const harmed = ailing.filter((name) => !mark?.excused.includes(name));
  if (harmed.length > 0) {
    return { state: 'Unhealthy', message: `Application ${formatList(harmed)} is not healthy` };
  }
  return { state: isThere ? 'Upgraded' : 'Upgrading' };
}
