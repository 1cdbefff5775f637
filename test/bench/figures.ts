export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const range = (values) =>
  `${median(values).toFixed(0)} ms (${Math.min(...values).toFixed(0)}-${Math.max(...values).toFixed(0)})`;
