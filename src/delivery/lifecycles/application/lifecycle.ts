import { applications, type Application } from '../../../api/application.ts';
import { clusters } from '../../../api/cluster.ts';
import { annotations } from '../../../api/names.ts';
import { reportFromConditions } from '../../../api/status.ts';
import type { Lifecycle } from '../../../runtime/lifecycle.ts';
import { isTooLargeToStart } from '../../intent/hub-size.ts';
import { isShortOfRoom } from '../../placement/choice.ts';
import { fittedStatus } from '../../status/fitting.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { deliveryApprovalRules } from '../shared/approval-rules.ts';
import { approvalsAndControlsOf } from '../shared/inputs.ts';
import { inputsDespiteInvalidSpec } from '../shared/invalid-spec.ts';
import { deliveryRecords, describeInventory } from '../shared/records.ts';
import { findUnrestored } from '../shared/restore.ts';
import { fullDeliveryMessage } from '../shared/status.ts';
import { applicationInputs, type ApplicationInputs } from './inputs.ts';
import { toApplicationStatus } from './status.ts';

export const applicationLifecycle: Lifecycle<Application, ApplicationInputs, DeliveryDetails> = {
  kind: applications,
  finalizers: ['application.finalizers.hextech.io'],
  approval(application) {
    const rebalance = application.metadata.annotations?.[annotations.rebalance] ?? '';
    return approvalsAndControlsOf(application) + rebalance;
  },
  approvalRules: deliveryApprovalRules(),
  needsNoFinalizer: (_inputs, object) => isTooLargeToStart(object),
  describeLeftovers: describeInventory,
  records: deliveryRecords,
  keepsStatusFor: () => 'any spec',
  missingAfterRestore: findUnrestored,
  waitsForDate: ({ status }) =>
    (status?.placement?.reviewAt !== undefined || isShortOfRoom(status?.placement)) &&
    reportFromConditions(status?.conditions)?.state !== 'Paused',
  readInputs: async (application, hub) => applicationInputs(application, await hub.list(clusters)),
  inputsForPass: inputsDespiteInvalidSpec,
  hasOwnConditions: true,
  fullMessage: fullDeliveryMessage,
  toStatus: (object, report, now) => fittedStatus(object, toApplicationStatus(object, report, now)),
};
