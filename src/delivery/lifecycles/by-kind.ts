// For code that handles Distributions and Applications alike.
import type { DeliveryKind } from '../../../temporal/contract.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { Deliverable } from '../content/content.ts';
import type { DeliveryDetails } from '../status/summary.ts';
import { applicationLifecycle } from './application/lifecycle.ts';
import { distributionLifecycle } from './distribution/lifecycle.ts';
import type { DeliveryInputs } from './shared/inputs.ts';

type DeliveryLifecycle = Lifecycle<Deliverable, DeliveryInputs, DeliveryDetails>;

export const deliveryLifecycleOf = ({ kind }: { kind: DeliveryKind }): DeliveryLifecycle =>
  kind === 'Application' ? applicationLifecycle : distributionLifecycle;
