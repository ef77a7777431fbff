/**
 * What a failed call means for the next try.
 * - `blocked`: something else holds the object.
 * - `transient`, `throttled`: it passes by itself; the second also lowers concurrency.
 * - `unreachable`: nothing answers at the endpoint.
 * - `expired`: the credentials ran out.
 * - `final`: denied, protected or invalid.
 * - `unknown`: retried only after other progress.
 */
export type Verdict = "blocked" | "transient" | "throttled" | "unreachable" | "expired" | "final" | "unknown";

export type Classification = Readonly<{
  verdict: Verdict;
  /** The cloud's own error code. */
  code?: string;
  /** The provider gave up waiting. */
  timedOut?: boolean;
  /** What the user can do about it. */
  hint?: string;
  /** The ids that the error names as holding the object. */
  blockerIds: readonly string[];
}>;

/** Whether a call that changes nothing is worth making again. */
export function passesWithTime(verdict: Verdict): boolean {
  return verdict === "transient" || verdict === "throttled" || verdict === "unreachable";
}
