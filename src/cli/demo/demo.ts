import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { distributions } from '../../api/distribution.ts';
import { KUBECONFIG_KEY, ownerKubeconfigName, registeredName } from '../../api/names.ts';
import { reportFromConditions } from '../../api/status.ts';
import { messageOf, required } from '../../common/failures.ts';
import { shellWord } from '../../common/text.ts';
import { waitFor } from '../../common/wait.ts';
import { deployments, secrets, secretText } from '../../kube/builtin.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import { SandboxFolder } from '../../sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../sandbox/sandbox.ts';
import { recordDecision } from '../approval/record.ts';
import { follow } from '../hub/follow.ts';
import { fetchTarget } from '../hub/targets.ts';
import { shellSetup } from '../sandbox/sandbox.ts';
import { interruption } from '../terminal/interruption.ts';
import { print, printHeading } from '../terminal/output.ts';
import { rollOutChart } from './chart.ts';
import { readExample, type DemoContext } from './context.ts';
import { peerMembers } from './peering.ts';
import { releaseBad, releaseGood } from './releases.ts';

const TIMEOUT_MS = 10 * 60_000;

/** Goes from a claim to a running workload, on a new sandbox. */
export async function demo({ exit }: { exit?: boolean }): Promise<void> {
  const folder = new SandboxFolder(mkdtempSync(join(tmpdir(), 'slipway-demo-')));
  const interrupted = interruption();
  const note = (text: string): void =>
    print(`  ${process.uptime().toFixed(0).padStart(3)}s  ${text}`);
  const staysUp = !exit && process.stdout.isTTY;
  try {
    printHeading('1. Start a sandbox');
    await sandboxUp(folder, { members: 2, clouds: ['aws'], onProgress: note, signal: interrupted });
    const context = {
      folder,
      hub: folder.client('hub'),
      note,
      signal: AbortSignal.any([interrupted, AbortSignal.timeout(TIMEOUT_MS)]),
    };

    printHeading('\n2. Claim a cluster on AWS (examples/claim-aws.yaml)');
    const claim = await claimCluster(context);
    printHeading('\n3. Deliver a Deployment to every cluster (examples/distribution.yaml)');
    const workload = await deliverWorkload(context, claim.member);
    printHeading('\n4. Release in stages (examples/rollout-staged.yaml)');
    const release = await releaseGood(context);
    printHeading('\n5. Release a broken image, and watch Slipway roll it back');
    const members = [...folder.info.members, claim.member];
    await releaseBad(context, members);
    printHeading(
      '\n6. Roll out a Helm chart, with values by cluster (examples/distribution-helm.yaml)',
    );
    const chart = await rollOutChart(context, members);
    printHeading('\n7. Peer two clusters (examples/peering.yaml)');
    const peering = await peerMembers(context);

    printHeading(
      staysUp
        ? '\nIt worked. In another terminal, try:'
        : '\nIt worked. On a terminal the sandbox stays up, so that you can try:',
    );
    suggestCommands(folder, claim, { workload, release, chart, peering });
    if (staysUp) await waitForInterruption(interrupted);
  } catch (error) {
    await sandboxDown(folder);
    throw new Error(
      `the demo did not finish: ${messageOf(interrupted.reason ?? error)}\nThe sandbox's logs are in ${folder.path('logs')}`,
      { cause: error },
    );
  }
  await sandboxDown(folder);
  rmSync(folder.root, { recursive: true, force: true });
}

async function claimCluster({
  folder,
  hub,
  signal,
  note,
}: DemoContext): Promise<{ key: ObjectKey; member: string }> {
  const { metadata: key } = await hub.applyManifest(readExample('claim-aws.yaml'));
  await follow(hub, clusterClaims, key, {
    signal,
    onMessage: note,
    isDone: (claim) => claim?.status?.phase === 'Awaiting',
  });

  const target = { kind: clusterClaims, key };
  await recordDecision(hub, target, { answer: 'Approved' });
  note(`Approved, as with: slipway approve clusterclaim/${key.name}`);
  await follow(hub, clusterClaims, key, {
    signal,
    onMessage(message, { reason }) {
      if (reason !== 'AwaitingApproval') note(message);
    },
    isDone: (claim) => reportFromConditions(claim?.status?.conditions)?.state === 'Ready',
  });

  const { metadata, spec } = await fetchTarget(hub, target);
  const member = registeredName(spec.clusterName, metadata.namespace);
  const secret = await hub.get(secrets, {
    namespace: key.namespace,
    name: ownerKubeconfigName(spec.clusterName),
  });
  folder.write(
    `members/${member}.kubeconfig`,
    required(secretText(secret, KUBECONFIG_KEY), `the kubeconfig of ${member}`),
  );
  return { key, member };
}

/** Checks the members themselves, and does not rely on Slipway's status. */
async function deliverWorkload(
  { folder, hub, signal, note }: DemoContext,
  builtMember: string,
): Promise<ObjectKey> {
  const { metadata: key } = await hub.applyManifest(readExample('distribution.yaml'));
  await follow(hub, distributions, key, {
    signal,
    onMessage: note,
    isDone: (distribution) => distribution?.status?.phase === 'Ready',
  });
  for (const name of [...folder.info.members, builtMember]) {
    const member = folder.client(name);
    const fetchAvailableReplicas = async (): Promise<number | false | undefined> => {
      const { spec, status } = (await member.get(deployments, key)) ?? {};
      return status?.availableReplicas === spec?.replicas && status?.availableReplicas;
    };
    const replicas = await waitFor(fetchAvailableReplicas, {
      signal,
      timeoutMs: 60_000,
      onTimeout: () => new Error(`${key.name} did not become available on ${name}`),
    });
    note(`${name}: all ${replicas} replicas of ${key.name} are available`);
  }
  return key;
}

function suggestCommands(
  folder: SandboxFolder,
  claim: { key: ObjectKey; member: string },
  {
    workload,
    release,
    chart,
    peering,
  }: Record<'workload' | 'release' | 'chart' | 'peering', ObjectKey>,
): void {
  const lines = [
    ...shellSetup(folder),
    'kubectl get clusters,clusterclaims,distributions',
    `kubectl --kubeconfig ${shellWord(folder.path(`members/${claim.member}.kubeconfig`))} get nodes,pods`,
    `slipway status clusterclaim/${claim.key.name}`,
    `slipway status distribution/${workload.name}`,
    `slipway rollout history distribution/${release.name}`,
    `kubectl get distribution ${chart.name} -o yaml | slipway render -f - --cluster member-2`,
    `slipway status peering/${peering.name}`,
    `slipway delete clusterclaim/${claim.key.name} --wait`,
  ];
  print(
    `\n${lines.map((line) => `  ${line}`).join('\n')}\n\nEvery step is in the Temporal UI: ${folder.info.temporal.ui}`,
  );
}

async function waitForInterruption(interrupted: AbortSignal): Promise<void> {
  print('Press Ctrl-C to stop the sandbox.');
  // Signal handlers alone do not keep a process alive.
  const keepAlive = setInterval(() => undefined, 60_000);
  if (!interrupted.aborted) await once(interrupted, 'abort');
  clearInterval(keepAlive);
}
