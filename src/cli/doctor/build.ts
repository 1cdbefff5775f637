import type { Client } from '@temporalio/client';
import { QUEUE_OF_0_3, queuesOf } from '../../../temporal/contract.ts';
import { listRunsOfOtherBuilds } from '../../../temporal/other-builds.ts';
import { fetchRecentPolls } from '../../../temporal/pollers.ts';
import { isCurrent, ownBuild } from '../../common/build.ts';
import { countOf, formatList } from '../../common/text.ts';
import { BUILD_RECORD } from '../../install/build-record.ts';
import { keyText } from '../../kube/objects.ts';
import { INSTALL } from './check.ts';

/** Whether the build that the hub records is the one that does the work. This command may be of any build. */
export async function checkBuild(temporal: Client, current: string | undefined): Promise<string> {
  if (!current) {
    throw new Error(
      `ConfigMap ${keyText(BUILD_RECORD)} names no build, so every worker and watcher stands down; ${INSTALL}`,
    );
  }
  const own = ownBuild();
  const [polls, oldPolls, others] = await Promise.all([
    fetchRecentPolls(temporal, queuesOf(current).lifecycles, 'workflows'),
    fetchRecentPolls(temporal, QUEUE_OF_0_3, 'workflows'),
    listRunsOfOtherBuilds(temporal, current),
  ]);
  if (oldPolls.length > 0) {
    throw new Error(
      `a worker of release 0.3.0 has polled within 90 seconds, and build ${current} waits while one runs; stop the workers and watchers of 0.3.0`,
    );
  }
  if (polls.length === 0 && !isCurrent(own, current)) {
    throw new Error(
      `the hub records build ${current}, which no worker runs, and this command is build ${own}; start the recorded build, or to record another, ${INSTALL}`,
    );
  }
  if (others.length > 0) {
    const builds = formatList([...new Set(others.map(({ build }) => build))]);
    throw new Error(
      `build ${builds} has left ${countOf(others.length, 'open run')}, which a watcher of build ${current} restarts; start one, or read its log`,
    );
  }
  return isCurrent(own, current) ? current : `${current}; this command is build ${own}`;
}
