export interface Recipient {
  name: string;
  weight: number;
  least: number;
  most: number;
  /** Its share now. A tie goes to a replica that need not move, and then to the earlier recipient. */
  current: number;
}

interface Allocation extends Recipient {
  share: number;
}

/** Enough halvings to reach the precision of a floating-point number. */
const BISECTION_ROUNDS = 60;

/**
 * Divides `total` by Sainte-Laguë's method, within each recipient's bounds, which must allow it.
 * Unlike rounding by largest remainder, one more replica or cluster never reshuffles the others.
 */
export function divide(total: number, recipients: readonly Recipient[]): Map<string, number> {
  const allocateAt = (rate: number): Allocation[] =>
    recipients.map((recipient) => {
      const { weight, least, most } = recipient;
      return { ...recipient, share: Math.min(Math.max(Math.round(weight * rate), least), most) };
    });
  const totalOf = (allocations: Allocation[]): number => sum(allocations.map(({ share }) => share));

  // Bisection places all but the last few replicas, so that the time does not grow with their number.
  let [low, high] = [0, total + 1];
  for (let round = 0; round < BISECTION_ROUNDS; round++) {
    const rate = (low + high) / 2;
    if (totalOf(allocateAt(rate)) <= total) low = rate;
    else high = rate;
  }
  // The rate is lowered a little, so that no tie is decided by a rounding error.
  const allocations = allocateAt(low * (1 - 1e-9));
  for (let left = total - totalOf(allocations); left > 0; left--) {
    const next = allocations
      .filter(({ share, most }) => share < most)
      .reduce((best, each) => (comesBefore(each, best) ? each : best));
    next.share++;
  }
  return new Map(allocations.map(({ name, share }) => [name, share]));
}

/** The next replica goes to the highest `weight / (2 * share + 1)`. Cross-multiplying keeps that exact. */
function comesBefore(a: Allocation, b: Allocation): boolean {
  const lead = a.weight * (2 * b.share + 1) - b.weight * (2 * a.share + 1);
  return lead === 0 ? a.share < a.current && b.share >= b.current : lead > 0;
}

export const sum = (numbers: Iterable<number>): number =>
  [...numbers].reduce((total, each) => total + each, 0);
