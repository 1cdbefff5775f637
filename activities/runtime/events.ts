import { log } from '@temporalio/activity';
import { timestamp } from '../../src/api/status.ts';
import { messageOf } from '../../src/common/failures.ts';
import { truncate } from '../../src/common/text.ts';
import { events } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { KubeObject } from '../../src/kube/objects.ts';

export interface EventDetails {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Never fails: an Event is not worth a retry, and a terminating namespace takes none. */
export async function recordEvent(
  hub: KubeClient,
  { apiVersion, kind, metadata }: KubeObject,
  { type, reason, message }: EventDetails,
): Promise<void> {
  const { name, namespace, uid } = metadata;
  const now = new Date();
  // Names that sort by time order the Events of one second.
  const suffix = now.getTime().toString(16) + process.hrtime.bigint().toString(16).slice(-5);
  try {
    await hub.create(events, {
      metadata: {
        name: `${name.slice(0, 200).replace(/[-.]+$/, '')}.${suffix}`,
        namespace: namespace ?? 'default',
      },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      type,
      reason,
      message: truncate(message, 1000),
      source: { component: 'slipway' },
      firstTimestamp: timestamp(now),
      lastTimestamp: timestamp(now),
      count: 1,
    });
  } catch (error) {
    log.debug('an Event was not recorded', { reason, error: messageOf(error) });
  }
}
