// Finds what a member would refuse before anything is written there, so that no release is left half applied.
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { checkApply } from '../objects/dry-run.ts';
import { Refused, RetryLater } from '../objects/errors.ts';
import { Forerunners } from './forerunners.ts';
import { findHandover } from './handover.ts';
import { sideBySide } from './side-by-side.ts';
import { asWritten } from './survey.ts';
import type { Change, Release } from './sync-object.ts';

/** These pass without anyone's help, and may need the release itself: it can mend the webhook that is down. */
const PASSING_REASONS = ['MemberError', 'Terminating'];

/** Throws what the member would answer to one of these changes, which are in the order of delivery. `hooks` run before them. */
export async function checkRelease(
  release: Release,
  changes: readonly Change[],
  hooks: readonly Manifest[] = [],
): Promise<void> {
  const errors = await sideBySide(changes, (change) => findError(release, change));
  const forerunners = new Forerunners();
  for (const hook of hooks) forerunners.addHook(hook);
  for (const [index, { object }] of changes.entries()) {
    const error = errors[index];
    if (error && !forerunners.mayResolve(error, object)) throw error;
    forerunners.add(object);
  }
}

/** Returns an answer that an earlier object of the release might change, and throws any other error. */
async function findError(release: Release, change: Change): Promise<Error | undefined> {
  try {
    await release.copyScope.access.write(change.object, (member) => check(release, member, change));
    return undefined;
  } catch (error) {
    if (error instanceof RetryLater) {
      return PASSING_REASONS.includes(error.reason) ? undefined : error;
    }
    if (!(error instanceof Refused)) throw error;
    // A webhook with side effects refuses every dry run.
    return error.message.includes('does not support dry run') ? undefined : error;
  }
}

async function check(release: Release, member: KubeClient, change: Change): Promise<void> {
  const { scope, copyScope } = release;
  const object = asWritten(scope.object, change.object);
  try {
    await checkApply(member, copyScope.owner, object, change.before);
  } catch (error) {
    if (!(error instanceof Refused && (await findHandover(release, member, object)))) throw error;
  }
}
