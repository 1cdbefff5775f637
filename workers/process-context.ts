import type { Logger } from '../src/common/log.ts';
import type { KubeClient } from '../src/kube/client.ts';
import type { TemporalSettings } from '../temporal/settings.ts';
import type { MetricsSource } from './endpoints.ts';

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
  /** Ends the process, for a failure after which the loop may never return. */
  onFailed?: (error: unknown) => void;
  /** Absent if this process serves no metrics. */
  addMetrics?: (source: MetricsSource) => void;
}
