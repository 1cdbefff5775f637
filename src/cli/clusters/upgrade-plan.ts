// What an upgrade would do, from the hub alone. It writes nothing.
import { platforms } from '../../../activities/providers/index.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { kubernetesVersion } from '../../api/fields.ts';
import { fleetUpgrades, type FleetUpgrade } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { machinesIn } from '../../clusters/accounts/limits.ts';
import { blueprintOf, pathTo } from '../../clusters/blueprint/blueprint.ts';
import { candidatesOf } from '../../clusters/fleet-upgrades/candidates.ts';
import { campaignOf } from '../../clusters/fleet-upgrades/lifecycle.ts';
import { nextOpening } from '../../clusters/fleet-upgrades/windows.ts';
import { countOf, formatDuration } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import type { Stage } from '../../runtime/stages/waves.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget } from '../hub/targets.ts';
import { checkFile, filesAt } from '../manifests/files.ts';
import { table, type View } from '../terminal/output.ts';
import { show, type ShowOptions } from '../terminal/show.ts';
import { withKind } from './upgrade-controls.ts';

interface PlanOptions extends HubOptions, ShowOptions {
  filename?: string[];
  to?: string;
}

const NOT_CHECKED =
  "Each cluster's health, its use of removed APIs, and its platform are checked when its turn comes.";

export async function plan(text: string | undefined, options: PlanOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const { filename, to } = options;
  if (!text === !filename) {
    throw new Error('give a FleetUpgrade, a provisionedcluster/NAME with --to, or -f FILE');
  }
  if (to && !kubernetesVersion.safeParse(to).success) {
    throw new Error(`--to must be a full version, such as v1.34.3, and not ${to}`);
  }
  const target = text
    ? parseTarget<Kind>(withKind(text), [fleetUpgrades, provisionedClusters], namespace)
    : undefined;
  if (target?.kind === provisionedClusters) {
    return show(() => clusterPlan(hub, target.key, to), options);
  }
  const upgrade = target
    ? await fetchTarget(hub, { ...target, kind: fleetUpgrades })
    : await readUpgrade(filename ?? []);
  await show(
    () =>
      fleetPlan(hub, {
        ...upgrade,
        spec: { ...upgrade.spec, version: to ?? upgrade.spec.version },
      }),
    options,
  );
}

async function readUpgrade(paths: string[]): Promise<FleetUpgrade> {
  const findings = (
    await Promise.all(paths.flatMap(filesAt).map((file) => checkFile(file)))
  ).flat();
  const [first, second] = findings.filter(({ object }) =>
    object.startsWith(`${fleetUpgrades.kind}/`),
  );
  if (!first || second) throw new Error(`${paths.join(', ')} must hold exactly one FleetUpgrade`);
  if (first.problems.length > 0) throw new Error(first.problems.join('\n'));
  return first.parsed as FleetUpgrade;
}

const journeyOf = ({ spec, status }: ProvisionedCluster, path: string[]): string =>
  `${[status?.version ?? spec.version, ...path].join(' → ')}, replacing ${countOf(machinesIn(spec) * path.length, 'machine')}`;

async function clusterPlan(hub: KubeClient, key: ObjectKey, to: string | undefined): Promise<View> {
  const cluster = await fetchTarget(hub, { kind: provisionedClusters, key });
  const account = await fetchTarget(hub, {
    kind: cloudAccounts,
    key: { name: cluster.spec.accountName },
  });
  const { masterNum, workerNum, version } = cluster.spec;
  const path = pathTo(blueprintOf(cluster, account, platforms), to ?? version).filter(
    (step) => step !== cluster.status?.version,
  );
  const steps = path.map(
    (step) =>
      `  ${step}: a snapshot of etcd, ${countOf(masterNum, 'master')} one at a time, the add-ons, ${countOf(workerNum, 'worker')}`,
  );
  return {
    data: { ...key, from: cluster.status?.version, path },
    text:
      path.length > 0
        ? [`${key.name}: ${journeyOf(cluster, path)}`, ...steps, '', NOT_CHECKED].join('\n')
        : `${key.name} is on ${to ?? version} already`,
  };
}

function heading({ name, clusters, maxConcurrent, soakSeconds, requireApproval }: Stage): string {
  const terms = [
    requireApproval && 'after approval',
    clusters.length === 0 ? 'no clusters' : `${Math.min(maxConcurrent, clusters.length)} at a time`,
    soakSeconds > 0 && `then a soak of ${formatDuration(soakSeconds)}`,
  ];
  return `Stage ${name}: ${terms.filter(Boolean).join(', ')}`;
}

async function fleetPlan(hub: KubeClient, upgrade: FleetUpgrade): Promise<View> {
  const { metadata, spec } = upgrade;
  const candidates = await candidatesOf(upgrade, hub, platforms);
  const {
    plan: { stages, skipped, maxFailures },
    problem,
  } = campaignOf(upgrade, candidates);
  const outlooks = new Map(
    candidates.map(({ name, cluster, path, standing, problem: own }) => {
      const remark = own?.message ?? standing.message;
      const what = path.length > 0 ? journeyOf(cluster, path) : standing.state;
      return [
        name,
        {
          name,
          from: cluster.status?.version,
          path,
          outlook: skipped.includes(name)
            ? 'Skipped'
            : own
              ? `Refused: ${remark}`
              : [what, remark].filter(Boolean).join('; '),
        },
      ];
    }),
  );
  const opensAt = spec.windows && !problem ? new Date(nextOpening(spec, Date.now())) : undefined;
  const strangers = spec.clusters?.names?.filter((name) => !outlooks.has(name)) ?? [];
  const sections = [
    `FleetUpgrade ${metadata.name}: ${countOf(candidates.length, 'cluster')} to ${spec.version}, stopping at ${countOf(maxFailures + 1, 'failure')}`,
    ...stages.map((stage) =>
      [
        heading(stage),
        table(
          stage.clusters.map((name) => [name, outlooks.get(name)?.outlook]),
          '  ',
        ),
      ]
        .filter(Boolean)
        .join('\n'),
    ),
    strangers.length > 0 &&
      `Left out, as not selected or not built by Slipway: ${strangers.join(', ')}`,
    opensAt &&
      (opensAt.getTime() <= Date.now()
        ? 'A window is open now.'
        : `The next window opens at ${opensAt.toLocaleString('sv', { timeZone: spec.timeZone })}, ${spec.timeZone}.`),
    problem ? `It would not start. ${problem.message}` : NOT_CHECKED,
  ];
  if (problem) process.exitCode = 1;
  return {
    data: {
      version: spec.version,
      problem,
      opensAt,
      stages: stages.map((stage) => ({
        ...stage,
        clusters: stage.clusters.map((name) => outlooks.get(name)),
      })),
    },
    text: sections.filter(Boolean).join('\n\n'),
  };
}
