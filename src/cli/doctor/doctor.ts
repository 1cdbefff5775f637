import { fetchCurrentBuild } from '../../install/build-record.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { openTemporal } from '../hub/temporal.ts';
import { table } from '../terminal/output.ts';
import { printView, type ShowOptions } from '../terminal/show.ts';
import { checkHub } from './hub.ts';
import { checkRepositories } from './repositories.ts';
import { checkAccounts, checkTemporal } from './temporal.ts';

export async function doctor(options: HubOptions & ShowOptions): Promise<void> {
  const { hub } = openHub(options);
  const access = await openTemporal(hub);
  try {
    // If the hub does not answer, checkHub reports the cause.
    const record = fetchCurrentBuild(hub).then(
      (build) => ({ build }),
      () => undefined,
    );
    const [onHub, onTemporal] = await Promise.all([
      checkHub(hub),
      record.then((found) => checkTemporal(hub, access, found)),
    ]);
    const results = [...onHub.results, ...onTemporal.results];
    if (onHub.hasCurrentCrds) results.push(...(await checkRepositories(hub)));
    const build = (await record)?.build;
    const canCheckAccounts = build !== undefined && onHub.hasCurrentCrds && onTemporal.hasWorkers;
    if (canCheckAccounts) results.push(...(await checkAccounts(hub, access.temporal, build)));

    let text = table(
      results.map(({ isWell, subject, message }) => [`${isWell ? '✓' : '✗'} ${subject}`, message]),
    );
    if (!canCheckAccounts) {
      text += '\n\nThe CloudAccounts were not checked, because that needs the hub and a worker.';
    }
    printView({ data: { findings: results }, text }, options);
    if (results.some(({ isWell }) => !isWell)) process.exitCode = 1;
  } finally {
    await access.close();
  }
}
