import { applications, type Application } from '../api/application.ts';
import { clusters } from '../api/cluster.ts';
import { unknownTraitsIn } from '../delivery/traits/index.ts';
import { writeConditions, workloadDetails } from '../domain/application-status.ts';
import type { DeliveryDetails } from '../domain/delivery-status.ts';
import { sharesIn } from '../domain/moves.ts';
import { annotations } from '../domain/names.ts';
import { isShortOfRoom } from '../domain/placement.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { pluralOf } from '../domain/workload.ts';
import {
  decisionsOn,
  deliveryFacts,
  deliveryStatusOf,
  findUnrestored,
  remainsOf,
  withReleased,
  type DeliveryFacts,
} from './delivery.ts';
import type { Lifecycle } from './lifecycle.ts';
import { toSiteInputs } from './member.ts';

export const applicationLifecycle: Lifecycle<
  Application,
  DeliveryFacts & { unknownTraits?: string },
  DeliveryDetails
> = {
  kind: applications,
  finalizers: ['application.finalizers.hextech.io'],
  approval: (application) =>
    decisionsOn(application) + (application.metadata.annotations?.[annotations.rebalance] ?? ''),
  remains: remainsOf,
  missingAfterRestore: findUnrestored,
  fullMessage: withReleased,
  keepsStatusFor: () => 'any spec',
  awaitsDate: ({ status }) =>
    (status?.placement?.reviewAt !== undefined || isShortOfRoom(status?.placement)) &&
    reportIn(status?.conditions)?.state !== 'Paused',

  async gather(application, hub) {
    const { metadata, spec, status } = application;
    const fleet = (await hub.list(clusters)).map((cluster) =>
      toSiteInputs(cluster, metadata.namespace ?? ''),
    );
    const placed = new Set(status?.clusters);
    return {
      ...deliveryFacts(
        application,
        fleet,
        ({ name, region = '' }) => spec.regions.includes(region) || placed.has(name),
      ),
      unknownTraits: unknownTraitsIn(spec.traits),
    };
  },

  toStatus(application, report, now) {
    const { metadata, spec, status } = application;
    const { placement, conditions: previous } = status ?? {};
    const { details } = report;
    const at = { generation: metadata.generation, now };
    const kind = String(spec.template.kind);
    const isPlaced = placement && !placement.problem;
    return {
      ...status,
      ...deliveryStatusOf(application, details, now),
      phase: isPlaced
        ? 'Running'
        : placement || report.state === 'Stalled'
          ? 'Scheduling'
          : 'Pending',
      clusters: [...sharesIn(placement?.shares).keys()].sort(),
      type: pluralOf(kind),
      applicationDetails: details ? workloadDetails(details.verdicts) : status?.applicationDetails,
      conditions: [
        ...conditionsFor(report, previous, at),
        ...writeConditions(
          {
            report,
            kind,
            unknownTraits: unknownTraitsIn(spec.traits),
            isDeleting: metadata.deletionTimestamp !== undefined,
          },
          previous,
          at,
        ),
      ],
    };
  },

  lastReport: ({ status }) => reportIn(status?.conditions),
};
