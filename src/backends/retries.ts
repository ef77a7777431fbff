// The SDKs of the services differ in whether they obey `Retry-After`, so it is obeyed here, for all of them.
import { setTimeout as sleep } from "node:timers/promises";
import { askedWaitMs, isPassing, LONGEST_ASKED_WAIT_MS } from "../base/http/retry-after.js";

export const RETRY = { times: 3, leastWaitMs: 250, mostWaitMs: 10_000 };
const MOST_ASKED_RETRIES = 10;

/** Each SDK has its own place in an error for the answer. */
type SdkError = Readonly<{
  code?: unknown;
  statusCode?: unknown;
  headers?: AnswerHeaders;
  response?: Readonly<{ headers?: AnswerHeaders }>;
  $response?: Readonly<{ statusCode?: unknown; headers?: AnswerHeaders }>;
}>;

type AnswerHeaders = Readonly<{ "retry-after"?: unknown; get?: (name: string) => unknown }>;

export function hasPassingStatus(error: unknown): boolean {
  const { code, statusCode, $response } = (error ?? {}) as SdkError;
  return isPassing(Number($response?.statusCode ?? statusCode ?? code));
}

/** How long the service asked to be left alone, if that is how it refused. */
export function askedWaitOf(error: unknown): number | undefined {
  if (!hasPassingStatus(error)) return undefined;
  const { headers, response, $response } = error as SdkError;
  const given = $response?.headers ?? response?.headers ?? headers;
  return askedWaitMs(given?.get?.("retry-after") ?? given?.["retry-after"]);
}

/** Runs the work again when the service asks for that, and after any failure that `mayPass`. */
export async function withRetries<T>(
  work: () => Promise<T>,
  mayPass: (error: unknown) => boolean,
  signal: AbortSignal,
): Promise<T> {
  let waitedMs = 0;
  for (let tries = 0; ; tries++) {
    try {
      return await work();
    } catch (error) {
      const askedMs = askedWaitOf(error);
      const goesOn = askedMs === undefined ? mayPass(error) && tries < RETRY.times : tries < MOST_ASKED_RETRIES;
      if (!goesOn || waitedMs >= LONGEST_ASKED_WAIT_MS) throw error;
      const waitMs = askedMs ?? RETRY.leastWaitMs * 2 ** tries;
      waitedMs += waitMs;
      await sleep(waitMs, undefined, { signal });
    }
  }
}
