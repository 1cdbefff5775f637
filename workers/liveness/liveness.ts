import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { connectForLongPolls, disconnect } from '../../temporal/connection.ts';
import { failActivitiesOf } from '../../temporal/orphaned-activities.ts';
import type { ProcessContext } from '../process-context.ts';
import { Heartbeats } from './heartbeats.ts';
import { WorkerPresence } from './presence.ts';

/** How cancellations reach one worker's activities, and how the activities of a dead worker get to run again. */
export interface Liveness {
  /** The worker must give Temporal this identity. */
  identity: string;
  interceptor: ActivityInterceptorsFactory;
  /** Whether the worker could renew its Lease the last time that it tried. */
  reachesHub(): boolean;
  /** Runs the worker. Call it once. */
  during(work: () => Promise<unknown>): Promise<void>;
}

export function createLiveness(context: ProcessContext): Liveness {
  const temporal = connectForLongPolls(context.temporal);
  const heartbeats = new Heartbeats(temporal);
  const presence = new WorkerPresence(context, {
    async onDeath(identity) {
      await failActivitiesOf(temporal, context.build, identity);
      context.log.info({ identity }, 'a worker has died; its steps run again');
    },
    onTakenForDead: () => heartbeats.sendAll(),
  });
  return {
    identity: presence.identity,
    interceptor: heartbeats.interceptor,
    reachesHub: () => presence.reachesHub,
    async during(work) {
      const ended = new AbortController();
      const present = presence.run(ended.signal);
      try {
        await work();
      } finally {
        ended.abort();
        heartbeats.close();
        await Promise.all([present, disconnect(temporal)]);
      }
    },
  };
}
