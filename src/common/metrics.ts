import { Histogram } from 'prom-client';

const calls = new Histogram({
  name: 'slipway_platform_call_seconds',
  help: 'Calls to the platforms, and how long they took.',
  labelNames: ['platform', 'operation', 'outcome'],
  buckets: [0.1, 0.5, 2, 10, 60],
});

export async function measured<T>(
  platform: string,
  operation: string,
  call: () => Promise<T>,
): Promise<T> {
  const end = calls.startTimer({ platform, operation });
  try {
    const result = await call();
    end({ outcome: 'ok' });
    return result;
  } catch (error) {
    end({ outcome: 'error' });
    throw error;
  }
}
