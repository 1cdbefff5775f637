import { z } from 'zod';
import { podLabelsOf } from '../workload.ts';
import type { Trait } from './trait.ts';

const settings = z
  .strictObject({
    ports: z.array(z.looseObject({ port: z.int().min(1).max(65_535) })).default([]),
    headless: z.boolean().default(false),
  })
  .refine(
    ({ ports, headless }) => headless || ports.length > 0,
    'a Service needs ports, unless it is headless',
  );

export const service: Trait<z.output<typeof settings>> = {
  settings,
  render({ ports, headless }, workload) {
    const selector = podLabelsOf(workload);
    if (!selector) throw new Error("the workload's pods have no labels to select them by");
    return [
      {
        apiVersion: 'v1',
        kind: 'Service',
        spec: { selector, ports, ...(headless && { clusterIP: 'None' }) },
      },
    ];
  },
};
