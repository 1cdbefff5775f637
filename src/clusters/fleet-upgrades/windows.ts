import { DateTime, IANAZone } from 'luxon';
import { WEEKDAYS, type FleetUpgrade, type MaintenanceWindow } from '../../api/fleet-upgrade.ts';
import type { Problem } from '../../common/failures.ts';

type Schedule = Pick<FleetUpgrade['spec'], 'windows' | 'timeZone'>;

/** A change of the clocks can skip one week's window, so the search covers two weeks after yesterday. */
const DAYS_SEARCHED = 16;

export function timeZoneProblem({ timeZone }: Schedule): Problem | undefined {
  if (IANAZone.isValidZone(timeZone)) return undefined;
  return {
    reason: 'InvalidTimeZone',
    message: `spec.timeZone ${JSON.stringify(timeZone)} is not a time zone; give a name such as Europe/Oslo`,
  };
}

/** Returns `now` if a window is open, or else when the next one opens, in milliseconds since the epoch. */
export function nextOpening({ windows, timeZone }: Schedule, now: number): number {
  if (!windows) return now;
  const today = DateTime.fromMillis(now, { zone: timeZone });
  // Yesterday's window may still be open.
  const days = Array.from({ length: DAYS_SEARCHED }, (_, index) => today.plus({ days: index - 1 }));
  const openings = days.flatMap((day) => windows.flatMap((window) => spanOn(day, window)));
  return Math.min(
    ...openings
      .filter(({ opens, closes }) => closes > Math.max(now, opens))
      .map(({ opens }) => Math.max(opens, now)),
  );
}

/** Goes by the wall clock, so that a window keeps its hours when the clocks change. */
function spanOn(
  day: DateTime,
  { days = [...WEEKDAYS], start, end }: MaintenanceWindow,
): { opens: number; closes: number }[] {
  if (!days.some((name) => WEEKDAYS.indexOf(name) + 1 === day.weekday)) return [];
  const [from, to] = [minutesIn(start), minutesIn(end)];
  const at = (date: DateTime, minutes: number): number =>
    date
      .set({ hour: Math.floor(minutes / 60), minute: minutes % 60, second: 0, millisecond: 0 })
      .toMillis();
  return [{ opens: at(day, from), closes: at(to > from ? day : day.plus({ days: 1 }), to) }];
}

function minutesIn(time: string): number {
  const [hour = 0, minute = 0] = time.split(':').map(Number);
  return hour * 60 + minute;
}
