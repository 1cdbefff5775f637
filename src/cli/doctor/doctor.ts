import { connect, disconnect } from '../../../temporal/connection.ts';
import { temporalSettings } from '../../../temporal/settings.ts';
import { fetchCurrentBuild } from '../../install/build-record.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { table } from '../terminal/output.ts';
import { show, type ShowOptions } from '../terminal/show.ts';
import type { CheckResult } from './check.ts';
import { checkHub } from './hub.ts';
import { checkAccounts, checkTemporal } from './temporal.ts';

export async function doctor(options: HubOptions & ShowOptions): Promise<void> {
  const { hub } = openHub(options);
  const settings = temporalSettings(process.env);
  const temporal = connect(settings);
  const areWell = (findings: CheckResult[]): boolean => findings.every(({ isWell }) => isWell);
  try {
    // If the hub does not answer, its own check says why.
    const record = fetchCurrentBuild(hub).then(
      (build) => ({ build }),
      () => undefined,
    );
    const [onHub, onTemporal] = await Promise.all([
      checkHub(hub),
      record.then((found) => checkTemporal(temporal, settings.address, found)),
    ]);
    const build = (await record)?.build;
    const canAskWorker = build !== undefined && onHub.hasAccounts && onTemporal.hasWorkers;
    const findings = [
      ...onHub.findings,
      ...onTemporal.findings,
      ...(canAskWorker ? await checkAccounts(hub, temporal, build) : []),
    ];
    const text = table(
      findings.map(({ isWell, subject, message }) => [`${isWell ? '✓' : '✗'} ${subject}`, message]),
    );
    const rest = canAskWorker
      ? ''
      : '\n\nThe CloudAccounts are checked once the hub and a worker answer.';
    await show(() => Promise.resolve({ data: { findings }, text: text + rest }), options);
    if (!areWell(findings)) process.exitCode = 1;
  } finally {
    await disconnect(temporal);
  }
}
