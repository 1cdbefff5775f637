export const healthChecksSpec = {};
