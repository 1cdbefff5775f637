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
  /** Takes the loop's answer to whether it can do its work right now. A later answer replaces it. */
  onStarted?: (isReady: () => boolean) => void;
}
