import { applications, type Application } from '../../../api/application.ts';
import { clusters } from '../../../api/cluster.ts';
import { annotations } from '../../../api/names.ts';
import { conditionsFor, reportFromConditions } from '../../../api/status.ts';
import type { Lifecycle } from '../../../runtime/lifecycle.ts';
import { unknownTraitsIn } from '../../content/traits/index.ts';
import { pluralOf } from '../../content/workload.ts';
import { isShortOfRoom } from '../../placement/choice.ts';
import { sharesIn } from '../../placement/moves.ts';
import { toSiteInputs } from '../../placement/placement-cluster.ts';
import { workloadDetails, writeConditions } from '../../status/placement-report.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import {
  approvalsAndControlsOf,
  deliveryInputs,
  deliveryStatusOf,
  describeInventory,
  findUnrestored,
  messageWithReleased,
  type DeliveryInputs,
} from '../shared.ts';

export const applicationLifecycle: Lifecycle<
  Application,
  DeliveryInputs & { unknownTraits?: string },
  DeliveryDetails
> = {
  kind: applications,
  finalizers: ['application.finalizers.hextech.io'],
  approval: (application) =>
    approvalsAndControlsOf(application) +
    (application.metadata.annotations?.[annotations.rebalance] ?? ''),
  describeLeftovers: describeInventory,
  missingAfterRestore: findUnrestored,
  fullMessage: messageWithReleased,
  keepsStatusFor: () => 'any spec',
  waitsForDate: ({ status }) =>
    (status?.placement?.reviewAt !== undefined || isShortOfRoom(status?.placement)) &&
    reportFromConditions(status?.conditions)?.state !== 'Paused',

  async readInputs(application, hub) {
    const { metadata, spec, status } = application;
    const fleet = (await hub.list(clusters)).map((cluster) =>
      toSiteInputs(cluster, metadata.namespace ?? ''),
    );
    const placed = new Set(status?.clusters);
    return {
      ...deliveryInputs(
        application,
        fleet,
        ({ name, region = '' }) => spec.regions.includes(region) || placed.has(name),
      ),
      unknownTraits: unknownTraitsIn(spec.traits),
    };
  },

  hasOwnConditions: true,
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
      applicationDetails: details ? workloadDetails(details.results) : status?.applicationDetails,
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
};
