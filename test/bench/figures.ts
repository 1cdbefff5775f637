export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const range = (values) =>
  `${median(values).toFixed(0)} ms (${Math.min(...values).toFixed(0)}-${Math.max(...values).toFixed(0)})`;

/** A row of a table of figures. A figure above its target makes the benchmark exit with 1. */
export function figureRow(label, figure, target) {
  const isMissed = figure > target;
  if (isMissed) process.exitCode = 1;
  const outcome = target === undefined ? undefined : `${target} ${isMissed ? 'missed' : 'met'}`;
  return [label, String(Number(figure.toFixed(1))), outcome];
}

/** The values of an environment variable that lists them with commas. */
export const settingList = (name, defaults) =>
  process.env[name]?.split(',') ?? defaults.map(String);
