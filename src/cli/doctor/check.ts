import { messageOf } from '../../common/failures.ts';

export const HOW_TO_INSTALL = 'run "helm upgrade", or "slipway install" if you do not use Helm';

/** One line of the doctor's output. Scripts rely on these field names. */
export interface CheckResult {
  subject: string;
  isWell: boolean;
  message: string;
}

/** `check` returns what it found. If something is wrong, it throws the cause and the way to fix it. */
export const runCheck = (subject: string, check: () => Promise<string>): Promise<CheckResult> =>
  check().then(
    (message) => ({ subject, isWell: true, message }),
    (error: unknown) => ({ subject, isWell: false, message: messageOf(error) }),
  );
