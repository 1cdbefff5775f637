import type { Client } from '@temporalio/client';
import { QUEUE_OF_0_3, queuesOf } from '../../../temporal/contract.ts';
import { listRunsOfOtherBuilds } from '../../../temporal/other-builds.ts';
import { fetchRecentPollers } from '../../../temporal/pollers.ts';
import { isCurrent, ownBuild } from '../../common/build.ts';
import { countOf, formatList } from '../../common/text.ts';
import { BUILD_RECORD } from '../../install/build-record.ts';
import { keyText } from '../../kube/objects.ts';
import { HOW_TO_INSTALL } from './check.ts';

/** Checks that the build which the hub records is doing the work. This command itself may be another build. */
export async function checkBuild(temporal: Client, current: string | undefined): Promise<string> {
  if (!current) {
    throw new Error(
      `ConfigMap ${keyText(BUILD_RECORD)} names no build, so no worker or watcher does any work; ${HOW_TO_INSTALL}`,
    );
  }
  const own = ownBuild();
  const [workers, oldWorkers, others] = await Promise.all([
    fetchRecentPollers(temporal, queuesOf(current).lifecycles, 'workflows'),
    fetchRecentPollers(temporal, QUEUE_OF_0_3, 'workflows'),
    listRunsOfOtherBuilds(temporal, current),
  ]);
  if (oldWorkers.length > 0) {
    throw new Error(
      `a worker of release 0.3.0 has polled in the last 90 seconds, and build ${current} waits until it is gone; stop the workers and watchers of 0.3.0`,
    );
  }
  if (workers.length === 0 && !isCurrent(own, current)) {
    throw new Error(
      `the hub records build ${current}, which no worker runs, and this command is build ${own}; start workers of the recorded build, or to record another build, ${HOW_TO_INSTALL}`,
    );
  }
  if (others.length > 0) {
    const builds = formatList([...new Set(others.map(({ build }) => build))]);
    throw new Error(
      `build ${builds} has left ${countOf(others.length, 'open run')}, which a watcher of build ${current} must restart; start that watcher, or read its log`,
    );
  }
  return isCurrent(own, current) ? current : `${current}; this command is build ${own}`;
}
