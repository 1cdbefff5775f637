// The Temporal SDK takes a stack trace for every promise, which is much of what a short workflow costs.
// The bundle loads this module unless the worker logs at debug level.
Error.stackTraceLimit = 0;
