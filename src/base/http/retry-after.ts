/** A server that asks for longer is asked again after this long. */
export const LONGEST_ASKED_WAIT_MS = 120_000;

export const isPassing = (status: number): boolean => status === 429 || (status >= 500 && status !== 501);

/** What a `Retry-After` header asks for, in seconds or as a date. */
export function askedWaitMs(header: unknown): number | undefined {
  if (typeof header !== "string") return undefined;
  const waitMs = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, 0), LONGEST_ASKED_WAIT_MS);
}
