import { distributions, type Distribution } from '../../api/distribution.ts';
import { mapTexts } from '../../common/json.ts';
import { deployments } from '../../kube/builtin.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { recordDecision } from '../approval/record.ts';
import { rolloutView } from '../delivery/rollout-status.ts';
import { fetchWithRollout, type RolloutTarget } from '../delivery/rollout-target.ts';
import { follow } from '../hub/follow.ts';
import { print } from '../terminal/output.ts';
import { readExample, type DemoContext } from './context.ts';

const EXAMPLE = 'rollout-staged.yaml';
const GOOD_IMAGE = 'nginx:1.28';
/** The sandbox's kubelets never start an image with this tag. */
const BROKEN_IMAGE = 'nginx:broken';

export async function releaseGood(context: DemoContext): Promise<ObjectKey> {
  const { hub, note } = context;
  const { metadata: key } = await hub.applyManifest(readExample(EXAMPLE));
  const followUntil = followerOf(context, key);
  await followUntil(({ status }) => status?.rollout?.step === 'AwaitingApproval');
  await recordDecision(hub, targetOf(key), { answer: 'Approved' });
  note(`Approved, as with: slipway approve distribution/${key.name}`);
  await followUntil(({ status }) => status?.phase === 'Ready');
  return key;
}

/** Checks in the members themselves that the old image is back. */
export async function releaseBad(context: DemoContext, members: string[]): Promise<void> {
  const { folder, hub, note } = context;
  const broken = mapTexts(readExample(EXAMPLE), (text) =>
    text === GOOD_IMAGE ? BROKEN_IMAGE : text,
  );
  const { metadata: key } = await hub.applyManifest(broken as Manifest);
  note(`Changed the image to ${BROKEN_IMAGE}`);
  await followerOf(context, key)(({ status }) => status?.reason === 'RolledBack');
  print(`\n${rolloutView(await fetchWithRollout(hub, targetOf(key)), targetOf(key)).text}\n`);
  for (const name of members) {
    const { spec, metadata } = (await folder.client(name).get(deployments, key)) ?? {};
    const image = spec?.template.spec?.containers[0]?.image;
    if (image !== GOOD_IMAGE) throw new Error(`${name} runs ${image} after the rollback`);
    note(`${name} ${metadata?.generation === 1 ? 'never left' : 'is back on'} ${image}`);
  }
}

const targetOf = (key: ObjectKey): RolloutTarget => ({ kind: distributions, key });

/** Returns a function that follows the release until a condition holds, and prints each step once. */
export function followerOf(
  { hub, signal, note }: DemoContext,
  key: ObjectKey,
): (isDone: (release: Distribution) => boolean) => Promise<void> {
  let lastStep = '';
  return (isDone) =>
    follow(hub, distributions, key, {
      signal,
      isDone: (release) => release !== undefined && isDone(release),
      onMessage(message, { state, reason }) {
        // The part after the colon counts replicas, and would give a line for each of them.
        const step = `${reason} ${message.split(':')[0]}`;
        if (step !== lastStep && state !== 'Stalled') note(message);
        lastStep = step;
      },
    });
}
