import { isUnderway, type Report } from '../../src/api/status.ts';
import type { Problem } from '../../src/common/failures.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { mustStartOver, type Steps } from '../runtime/lifecycle.ts';

/** While the spec is invalid, the activities work with the last valid one. This adds the problem to every report of that work. */
export const reportingSpecProblem =
  <Kind extends DeliveryKind>(converge: Steps<Kind>['converge']): Steps<Kind>['converge'] =>
  async (pass) => {
    const { specProblem } = pass.inputs;
    if (!specProblem) return converge(pass);
    const outcome = await converge({
      ...pass,
      report: (report) => pass.report(withProblem(report, specProblem)),
      progress: (reason, message, details) =>
        pass.progress(reason, meanwhile(specProblem, message), details),
    });
    return mustStartOver(outcome) ? outcome : withProblem(outcome, specProblem);
  };

const meanwhile = (problem: Problem, message: string): string =>
  `${problem.message}. The last valid spec stays in force: ${message}`;

/** Work that is under way keeps its state, because a run that reports Stalled ends. */
function withProblem<Details>(report: Report<Details>, problem: Problem): Report<Details> {
  if (report.state === 'Paused') return report;
  const message = meanwhile(problem, report.message);
  return isUnderway(report.state) && report.wakeAt === undefined
    ? { ...report, message }
    : { ...report, state: 'Stalled', reason: problem.reason, message };
}
