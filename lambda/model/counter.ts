// The arithmetic of a limit. Amounts are whole millionths, so that sums are exact.

/** What one operation took from one counter. */
export interface Share {
  counter: string;
  /** The end of the stretch of time in which it was taken. */
  bucket: number;
  /** Millionths, in digits. */
  amount: string;
  /** When it leaves the window. */
  until: number;
}

export interface Counter {
  /** Set when the counter is first written, so that one which expired and began again is not taken for the same. */
  epoch?: string;
  /** All that was ever taken. It never falls, so it tells how much has been taken since any read. */
  taken: bigint;
  /** Oldest first. */
  buckets: { end: number; amount: bigint }[];
}

const MILLION = 1_000_000;
const BUCKETS = 60;

/** Rounded up, past what is only the error of a binary fraction. */
export const millionths = (amount: number) =>
  BigInt(Math.trunc(amount)) * BigInt(MILLION) + BigInt(Math.ceil((amount % 1) * MILLION - 0.01));

export const whole = (amount: bigint) => Number(amount) / MILLION;

export function shareOf(counter: string, amount: bigint, seconds: number, now: number): Share {
  const width = Math.ceil(seconds / BUCKETS) * 1000;
  const bucket = (Math.floor(now / width) + 1) * width;
  return { counter, bucket, amount: String(amount), until: bucket + seconds * 1000 };
}

/** A bucket counts until all of it has left the window: slightly strict, and never loose. */
const inWindow = ({ buckets }: Counter, seconds: number, now: number) =>
  buckets.filter(({ end, amount }) => end + seconds * 1000 > now && amount > 0n);

export const usedOf = (counter: Counter, seconds: number, now: number) =>
  inWindow(counter, seconds, now).reduce((sum, { amount }) => sum + amount, 0n);

/** The seconds until `excess` has left the window, or nothing if so much is not in it. */
export function secondsToFree(counter: Counter, excess: bigint, seconds: number, now: number): number | undefined {
  let freed = 0n;
  for (const { end, amount } of inWindow(counter, seconds, now)) {
    freed += amount;
    if (freed >= excess) return Math.ceil((end - now) / 1000) + seconds;
  }
  return undefined;
}
