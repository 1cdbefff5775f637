import type { Report } from '../../src/api/status.ts';
import { DEPENDENCY_CYCLE } from '../../src/delivery/sync/sync-result.ts';
import { mustStartOver, type Steps } from '../runtime/lifecycle.ts';

type Converge = Steps<'Distribution'>['converge'];

/** In a cycle, the activities deliver nothing new and remove nothing, but still repair drift. This names the cycle in their reports. */
export const reportingCycle =
  (converge: Converge): Converge =>
  async (pass) => {
    const cycle = pass.inputs.ordering?.cycle;
    if (!cycle) return converge(pass);
    const outcome = await converge({
      ...pass,
      report: (report) => pass.report(withCycle(report, cycle)),
    });
    return mustStartOver(outcome) ? outcome : withCycle(outcome, cycle);
  };

const withCycle = <Details>(report: Report<Details>, cycle: string): Report<Details> =>
  report.state === 'Paused'
    ? report
    : {
        ...report,
        state: 'Stalled',
        reason: DEPENDENCY_CYCLE,
        message: `spec.dependsOn has a cycle: ${cycle}. Nothing new is delivered and nothing is removed until you edit one of these Distributions`,
      };
