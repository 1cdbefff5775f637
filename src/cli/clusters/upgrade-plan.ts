// Shows what an upgrade would do. It reads only the hub, and writes nothing.
import { platforms } from '../../../activities/providers/index.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { kubernetesVersion } from '../../api/fields.ts';
import { fleetUpgrades, type FleetUpgrade } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { blueprintOf, pathTo } from '../../clusters/blueprint/blueprint.ts';
import {
  assessCluster,
  planFleetUpgrade,
  type AssessedCluster,
} from '../../clusters/fleet-upgrades/assessment.ts';
import { fetchSelectedClusters } from '../../clusters/fleet-upgrades/selection.ts';
import { nextOpening } from '../../clusters/fleet-upgrades/windows.ts';
import { upgradeStagesOf, type CountedStage } from '../../clusters/maintenance/upgrade-stages.ts';
import { required } from '../../common/failures.ts';
import { countOf, formatDuration } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import type { Stage } from '../../runtime/stages/waves.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget } from '../hub/targets.ts';
import { validatePaths } from '../manifests/files.ts';
import { ISO_LOCALE, joinPresent, table } from '../terminal/output.ts';
import { printView, type ShowOptions, type View } from '../terminal/show.ts';
import { withDefaultKind } from './upgrade-controls.ts';

interface PlanOptions extends HubOptions, ShowOptions {
  filename?: string[];
  to?: string;
}

const NOT_CHECKED =
  "This plan does not check each cluster's health, its use of removed APIs, or its platform. Slipway checks those just before it upgrades the cluster.";

export async function plan(text: string | undefined, options: PlanOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const { filename, to } = options;
  if (to && !kubernetesVersion.safeParse(to).success) {
    throw new Error(`--to must be a full version such as v1.34.3, not ${to}`);
  }
  let view: View;
  if (filename && !text) {
    view = await fetchFleetPlan(hub, await readUpgrade(filename, namespace), to);
  } else if (text && !filename) {
    const accepted: Kind[] = [fleetUpgrades, provisionedClusters];
    const { kind, key } = parseTarget(withDefaultKind(text), accepted, namespace);
    view =
      kind === provisionedClusters
        ? await fetchClusterPlan(hub, key, to)
        : await fetchFleetPlan(hub, await fetchTarget(hub, { kind: fleetUpgrades, key }), to);
  } else {
    throw new Error(
      'give exactly one of these: the name of a FleetUpgrade, provisionedcluster/NAME with --to, or -f FILE',
    );
  }
  printView(view, options);
  process.exitCode = view.exitCode;
}

async function readUpgrade(paths: string[], namespace: string): Promise<FleetUpgrade> {
  const results = await validatePaths(paths, namespace);
  const [first, second] = results.filter(({ kind }) => kind === fleetUpgrades);
  if (!first || second) throw new Error(`${paths.join(', ')} must hold exactly one FleetUpgrade`);
  if (!first.object) throw new Error(first.problems.join('\n'));
  return first.object as FleetUpgrade;
}

const replacedIn = (stages: readonly CountedStage[]): number =>
  stages.reduce((sum, { replaces }) => sum + replaces.master + replaces.worker, 0);

function describePath(cluster: ProvisionedCluster, path: string[]): string {
  const versions = [cluster.status?.version ?? cluster.spec.version, ...path].join(' → ');
  return `${versions}, replacing ${countOf(replacedIn(upgradeStagesOf(cluster, path)), 'machine')}`;
}

function describeWork({ version, includesWorkers, replaces }: CountedStage): string {
  const steps = [
    replaces.master > 0 &&
      `take a snapshot of etcd, replace ${countOf(replaces.master, 'master')} one at a time`,
    'update the add-ons',
    includesWorkers && `replace ${countOf(replaces.worker, 'worker')}`,
  ];
  return `${version}: ${joinPresent(steps, ', ')}${includesWorkers ? '' : '; the workers skip this version'}`;
}

async function fetchClusterPlan(hub: KubeClient, key: ObjectKey, to?: string): Promise<View> {
  const cluster = await fetchTarget(hub, { kind: provisionedClusters, key });
  const { accountName } = cluster.spec;
  const account = await fetchTarget(hub, { kind: cloudAccounts, key: { name: accountName } });
  const from = cluster.status?.version;
  const version = to ?? cluster.spec.version;
  const path = pathTo(blueprintOf(cluster, account, platforms), version).filter(
    (step) => step !== from,
  );
  const stages = upgradeStagesOf(cluster, path);
  const data = { ...key, from, path, stages, machinesReplaced: replacedIn(stages) };
  if (path.length === 0) return { data, text: `${key.name} already runs ${version}` };

  const lines = [
    `${key.name}: ${describePath(cluster, path)}`,
    ...stages.map((stage) => `  ${describeWork(stage)}`),
    '',
    NOT_CHECKED,
  ];
  return { data, text: lines.join('\n') };
}

async function fetchFleetPlan(hub: KubeClient, given: FleetUpgrade, to?: string): Promise<View> {
  const upgrade = { ...given, spec: { ...given.spec, version: to ?? given.spec.version } };
  const { metadata, spec } = upgrade;
  const selected = await fetchSelectedClusters(upgrade, hub, platforms);
  const candidates = selected.map((cluster) => assessCluster(upgrade, cluster));
  const {
    plan: { stages, skipped, maxFailures },
    problem,
  } = planFleetUpgrade(upgrade, candidates);
  const byName = new Map(candidates.map((candidate) => [candidate.name, candidate]));
  const clusterPlanOf = (name: string) => {
    const candidate = required(byName.get(name), `cluster ${name}`);
    const outlook = skipped.includes(name) ? 'Skipped' : describeOutlook(candidate);
    const { cluster, path } = candidate;
    const machinesReplaced = replacedIn(upgradeStagesOf(cluster, path));
    return { name, from: cluster.status?.version, path, machinesReplaced, outlook };
  };
  const describeStage = (stage: Stage): string => {
    const rows = stage.clusters.map((name) => [name, clusterPlanOf(name).outlook]);
    return joinPresent([stageHeading(stage), table(rows, '  ')], '\n');
  };

  const opensAt = spec.windows && !problem ? new Date(nextOpening(spec, Date.now())) : undefined;
  const leftOut = spec.clusters?.names?.filter((name) => !byName.has(name)) ?? [];
  const replaced = candidates
    .filter(({ name }) => !skipped.includes(name))
    .reduce((sum, { name }) => sum + clusterPlanOf(name).machinesReplaced, 0);
  const sections = [
    `FleetUpgrade ${metadata.name}: ${countOf(candidates.length, 'cluster')} to ${spec.version}, stopping at ${countOf(maxFailures + 1, 'failure')}`,
    ...stages.map(describeStage),
    `In all, ${countOf(replaced, 'machine')} would be replaced.`,
    leftOut.length > 0 &&
      `These clusters are left out, because they are not selected or Slipway did not build them: ${leftOut.join(', ')}`,
    opensAt && describeWindow(opensAt, spec.timeZone),
    problem ? `It would not start. ${problem.message}` : NOT_CHECKED,
  ];
  return {
    data: {
      version: spec.version,
      problem,
      opensAt,
      machinesReplaced: replaced,
      stages: stages.map((stage) => ({ ...stage, clusters: stage.clusters.map(clusterPlanOf) })),
    },
    text: joinPresent(sections, '\n\n'),
    exitCode: problem ? 1 : 0,
  };
}

function stageHeading(stage: Stage): string {
  const { name, clusters, maxConcurrent, soakSeconds, requireApproval } = stage;
  const terms = [
    requireApproval && 'after approval',
    clusters.length === 0 ? 'no clusters' : `${Math.min(maxConcurrent, clusters.length)} at a time`,
    soakSeconds > 0 && `then a soak of ${formatDuration(soakSeconds)}`,
  ];
  return `Stage ${name}: ${joinPresent(terms, ', ')}`;
}

function describeOutlook({ cluster, path, state, message, problem }: AssessedCluster): string {
  if (problem) return `Refused: ${problem.message}`;
  const summary = path.length > 0 ? describePath(cluster, path) : state;
  return joinPresent([summary, message], '; ');
}

const describeWindow = (opensAt: Date, timeZone: string): string =>
  opensAt.getTime() <= Date.now()
    ? 'A maintenance window is open now.'
    : `The next maintenance window opens at ${opensAt.toLocaleString(ISO_LOCALE, { timeZone })}, ${timeZone}.`;
