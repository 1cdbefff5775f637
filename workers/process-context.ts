import type { Logger } from '../src/common/log.ts';
import type { KubeClient } from '../src/kube/client.ts';
import type { TemporalSettings } from '../temporal/settings.ts';

/** What every long-running loop is given. */
export interface ProcessContext {
  hub: KubeClient;
  temporal: TemporalSettings;
  /** The current build, which is this process's. */
  build: string;
  log: Logger;
  /** Asks the loop to stop. */
  signal: AbortSignal;
  /** The loop calls this with its readiness check. A later call replaces the check. */
  onStarted?: (isReady: () => boolean) => void;
}
