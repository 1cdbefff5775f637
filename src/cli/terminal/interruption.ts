/** A signal that aborts on Ctrl-C, SIGTERM or SIGHUP. The process then stays alive to clean up. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => controller.abort(new Error('interrupted')));
  }
  return controller.signal;
}
