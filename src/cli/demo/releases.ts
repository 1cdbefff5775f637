import { distributions, type Distribution } from '../../api/distribution.ts';
import { mapTexts } from '../../common/json.ts';
import { deployments } from '../../kube/builtin.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { approveStage } from '../approval/stages.ts';
import { rolloutView } from '../delivery/rollout-status.ts';
import { fetchStaged, type RolloutTarget } from '../delivery/rollout-target.ts';
import { follow } from '../hub/follow.ts';
import { say } from '../terminal/output.ts';
import { readExample, type DemoContext } from './context.ts';

const EXAMPLE = 'rollout-staged.yaml';
const GOOD_IMAGE = 'nginx:1.28';
/** The sandbox's kubelets never start an image with this tag. */
const BROKEN_IMAGE = 'nginx:broken';

export async function releaseGood(scene: DemoContext): Promise<ObjectKey> {
  const { hub, note } = scene;
  const { metadata: key } = await hub.applyManifest(readExample(EXAMPLE));
  const followUntil = narrator(scene, key);
  await followUntil(({ status }) => status?.rollout?.step === 'AwaitingApproval');
  await approveStage(hub, targetOf(key), {});
  note(`Approved, as with: slipway approve distribution/${key.name}`);
  await followUntil(({ status }) => status?.phase === 'Ready');
  return key;
}

/** That the old image is back is read from the members themselves. */
export async function releaseBad(scene: DemoContext, members: string[]): Promise<void> {
  const { folder, hub, note } = scene;
  const broken = mapTexts(readExample(EXAMPLE), (text) =>
    text === GOOD_IMAGE ? BROKEN_IMAGE : text,
  );
  const { metadata: key } = await hub.applyManifest(broken as Manifest);
  note(`Changed the image to ${BROKEN_IMAGE}`);
  await narrator(scene, key)(({ status }) => status?.reason === 'RolledBack');
  say(`\n${rolloutView(await fetchStaged(hub, targetOf(key)), targetOf(key)).text}\n`);
  for (const name of members) {
    const { spec, metadata } = (await folder.client(name).get(deployments, key)) ?? {};
    const image = spec?.template.spec?.containers[0]?.image;
    if (image !== GOOD_IMAGE) throw new Error(`${name} runs ${image} after the rollback`);
    note(`${name} ${metadata?.generation === 1 ? 'never left' : 'is back on'} ${image}`);
  }
}

const targetOf = (key: ObjectKey): RolloutTarget => ({ kind: distributions, key }) as RolloutTarget;

function narrator(
  { hub, signal, note }: DemoContext,
  key: ObjectKey,
): (hasArrived: (release: Distribution) => boolean) => Promise<void> {
  let said = '';
  return (hasArrived) =>
    follow(hub, distributions, key, {
      signal,
      isDone: (release) => release !== undefined && hasArrived(release),
      onMessage(message, { state, reason }) {
        // One line for each step, and not one for each replica.
        const step = `${reason} ${message.split(':')[0]}`;
        if (step !== said && state !== 'Stalled') note(message);
        said = step;
      },
    });
}
