import { platforms } from '../../../activities/providers/index.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import { annotations } from '../../api/names.ts';
import { candidatesOf } from '../../clusters/fleet-upgrades/candidates.ts';
import { skipsOf } from '../../clusters/fleet-upgrades/lifecycle.ts';
import { formatList } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { retryOnConflict } from '../../kube/errors.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import { soakOf } from '../../runtime/stages/controls.ts';
import { gatedStage, writeApprovals, type StageChoice } from '../approval/stages.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget } from '../hub/targets.ts';
import { say } from '../terminal/output.ts';
import * as steer from '../controls/controls.ts';

/** These commands take the bare name too. */
export const withKind = (text: string): string =>
  text.includes('/') ? text : `fleetupgrade/${text}`;

export const pause = (text: string, options: HubOptions): Promise<void> =>
  steer.pause(withKind(text), options);

export const resume = (text: string, options: HubOptions): Promise<void> =>
  steer.resume(withKind(text), options);

/** Returns what to tell the approver. */
export function approveUpgradeStage(
  hub: KubeClient,
  key: ObjectKey,
  choice: StageChoice,
): Promise<string> {
  const target = { kind: fleetUpgrades, key };
  const refuse = (why: string): Error => new Error(`${describeTarget(target)} ${why}`);
  if (choice.revision) throw refuse('has no revisions; give --generation instead');
  let { generation, stage } = choice;
  return retryOnConflict(async () => {
    const upgrade = await fetchTarget(hub, target);
    const { metadata, spec, status } = upgrade;
    // Pinned on the first read, so that a retry never approves what nobody saw.
    generation ??= metadata.generation;
    if (generation !== metadata.generation) {
      throw refuse(`is at generation ${metadata.generation}; read it again before you decide`);
    }
    const isWaiting = status?.step === 'AwaitingApproval' && status.version === spec.version;
    stage = gatedStage(spec.stages, stage ?? (isWaiting ? status.stage : undefined), refuse);
    const { version } = spec;
    const others =
      status?.approvals?.filter((each) => each.version === version && each.stage !== stage) ?? [];
    await writeApprovals(hub, target, upgrade, [...others, { version, stage }]);
    return `approved: stage ${stage} may go to ${version}`;
  });
}

export async function skip(
  text: string,
  options: HubOptions & { cluster?: string[] },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(withKind(text), [fleetUpgrades], namespace);
  const refuse = (why: string): Error => new Error(`${describeTarget(target)} ${why}`);
  const { cluster: named } = options;
  await retryOnConflict(async () => {
    const upgrade = await fetchTarget(hub, target);
    const { metadata, spec, status } = upgrade;
    const {
      phase,
      stage = '',
      step,
      waitingFor = [],
    } = status?.version === spec.version ? status : {};
    if (phase === 'Complete') throw refuse('is complete, and has nothing to skip');
    const selected = named && (await candidatesOf(upgrade, hub, platforms)).map(({ name }) => name);
    const stranger = named?.find((name) => !selected?.includes(name));
    if (stranger) {
      throw refuse(
        `does not select ${stranger}; "slipway upgrade plan ${metadata.name}" lists its clusters`,
      );
    }
    if (!named && step === 'AwaitingApproval') {
      throw refuse('waits for an approval, which cannot be skipped; use "slipway approve"');
    }

    const skipsSoak = !named && step === 'Soaking';
    const added = skipsSoak ? [soakOf(stage)] : (named ?? waitingFor);
    if (added.length === 0) throw refuse('waits for no cluster; name one with --cluster');
    const skips = [...new Set([...skipsOf(upgrade), ...added])].map(
      (what) => `${spec.version}/${what}`,
    );
    await hub.patch(fleetUpgrades, metadata, {
      metadata: {
        resourceVersion: metadata.resourceVersion,
        annotations: { [annotations.skip]: skips.join() },
      },
    });
    say(
      `${describeTarget(target)} goes on without ${skipsSoak ? `the soak of stage ${stage}` : formatList(added)}`,
    );
  });
}
