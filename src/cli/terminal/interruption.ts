/** Aborts on Ctrl-C or when the process is told to stop, in place of exiting at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => controller.abort(new Error('interrupted')));
  }
  return controller.signal;
}
