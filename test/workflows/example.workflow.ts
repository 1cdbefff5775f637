import { cloudProxy, memberProxy } from '../../workflows/runtime/activity-proxies.ts';
import { FINISHED, runLifecycle } from '../../workflows/runtime/lifecycle.ts';

/** A small lifecycle: it waits for a date, launches a machine, and removes the machine on deletion. */
export const example = (subject) =>
  runLifecycle(subject, {
    async converge({ inputs }) {
      if (Date.now() < inputs.notBefore) {
        return {
          state: 'Progressing',
          reason: 'TooEarly',
          message: '',
          wakeAt: inputs.notBefore,
        };
      }
      await cloudProxy('Launch the machine').launch(inputs.size);
      return { state: 'Ready', reason: 'Launched', message: '' };
    },
    async finalize() {
      await memberProxy('Drain the machine').drain();
      return FINISHED;
    },
  });
