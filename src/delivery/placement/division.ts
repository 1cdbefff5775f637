export interface Recipient {
  name: string;
  weight: number;
  least: number;
  most: number;
  /** What it has now. A tie goes to a replica that need not move, and then to the earlier claimant. */
  current: number;
}

/**
 * Divides `total` by Sainte-Laguë's method, within each claimant's bounds, which must allow it.
 * Unlike rounding by largest remainder, one more replica or cluster never reshuffles the others.
 */
export function divide(total: number, claimants: readonly Recipient[]): Map<string, number> {
  const sharesAt = (rate: number): number[] =>
    claimants.map(({ weight, least, most }) =>
      Math.min(Math.max(Math.floor(weight * rate + 0.5), least), most),
    );

  // Halving finds all but the last few, so that the time does not grow with the replicas.
  let [low, high] = [0, total + 1];
  for (let round = 0; round < 60; round++) {
    const rate = (low + high) / 2;
    if (sum(sharesAt(rate)) <= total) low = rate;
    else high = rate;
  }
  // A little short of it, so that rounding decides no tie.
  const start = sharesAt(low * (1 - 1e-9));
  const shares = claimants.map((claimant, index) => ({ ...claimant, share: start[index] ?? 0 }));
  type Share = (typeof shares)[number];
  const lead = (a: Share, b: Share): number =>
    a.weight * (2 * b.share + 1) - b.weight * (2 * a.share + 1) ||
    Number(a.share < a.current) - Number(b.share < b.current);
  for (let left = total - sum(start); left > 0; left--) {
    shares
      .filter(({ share, most }) => share < most)
      .reduce((best, each) => (lead(each, best) > 0 ? each : best)).share++;
  }
  return new Map(shares.map(({ name, share }) => [name, share]));
}

export const sum = (numbers: Iterable<number>): number =>
  [...numbers].reduce((total, each) => total + each, 0);
