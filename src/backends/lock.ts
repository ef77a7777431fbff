import { randomUUID } from "node:crypto";
import { hostname, userInfo } from "node:os";
import { sleep, systemClock, type Clock } from "../base/clock.js";
import { DiagnosticError, messageOf, problem, raise, withNext, type Diagnostic } from "../base/diagnostic.js";
import { COMPATIBLE_VERSION, VERSION } from "../base/version.js";
import { parseJson, textField } from "../config/json.js";
import type { LockInfo, StateStore } from "./backend.js";

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 2000;

const STOCK_OPERATIONS: Readonly<Record<string, string>> = {
  plan: "OperationTypePlan",
  apply: "OperationTypeApply",
  destroy: "OperationTypeApply",
  refresh: "OperationTypeRefresh",
};

let knownUser: string | undefined;

function userName(): string {
  try {
    return (knownUser ??= userInfo().username);
  } catch {
    // Containers often run as a user id that has no name.
    return "";
  }
}

export function newLockInfo(operation: string): LockInfo {
  return {
    ID: randomUUID(),
    Operation: STOCK_OPERATIONS[operation] ?? operation,
    Info: `rewild ${VERSION}`,
    Who: `${userName()}@${hostname()}`,
    Version: COMPATIBLE_VERSION,
    Created: new Date().toISOString(),
    Path: "",
  };
}

/** Undefined when the text is not a lock record. Control characters are dropped, since the fields get printed. */
export function parseLockInfo(text: string): LockInfo | undefined {
  const record = parseJson(text);
  const field = (name: keyof LockInfo): string => textField(record, name)?.replace(/\p{Cc}/gu, "") ?? "";
  if (!field("ID")) return undefined;
  return {
    ID: field("ID"),
    Operation: field("Operation"),
    Info: field("Info"),
    Who: field("Who"),
    Version: field("Version"),
    Created: field("Created"),
    Path: field("Path"),
  };
}

function describeHolder(holder: LockInfo | undefined): string {
  if (!holder) return "Its holder left no readable record.";
  const rows = Object.entries(holder).filter(([, value]) => value);
  return `Lock Info:\n${rows.map(([name, value]) => `  ${`${name}:`.padEnd(11)}${value}`).join("\n")}`;
}

export type LockOptions = Readonly<{
  operation: string;
  /** The backend's type. */
  backend: string;
  timeoutMs?: number;
  clock?: Clock;
  signal?: AbortSignal;
  notify?: (message: string) => void;
}>;

/** Gives the lock's id. */
export async function acquireLock(store: StateStore, info: LockInfo, options: LockOptions): Promise<string> {
  const { backend, timeoutMs = 0, clock = systemClock, signal, notify } = options;
  const deadline = clock.now() + timeoutMs;
  for (let tries = 0; ; tries++) {
    const attempt = await store.lock(info);
    if (attempt.kind === "locked") return attempt.id ?? info.ID;
    const { holder } = attempt;
    const remainingMs = deadline - clock.now();
    if (remainingMs <= 0 || signal?.aborted) {
      const endsByItself = backend === "local" || backend === "pg";
      const locked = problem(
        "state-locked",
        "Error acquiring the state lock",
        `${store.location} is locked by another run.\n\n${describeHolder(holder)}\n\n` +
          `To wait for it, use -lock-timeout.${endsByItself ? " The lock ends with the process that holds it." : ""}`,
      );
      if (endsByItself) raise(locked);
      raise(withNext(locked, "If that run is dead, release its lock", "force-unlock", holder?.ID ?? "LOCK_ID"));
    }
    if (tries === 0) notify?.(`Waiting for the state lock${holder ? `, held by ${holder.Who} (${holder.ID})` : ""}.`);
    await sleep(clock, Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_WAIT_MS, remainingMs), signal);
  }
}

/** Gives what went wrong, if anything. */
export async function releaseLock(store: StateStore, id: string): Promise<Diagnostic[]> {
  try {
    await store.unlock();
    return [];
  } catch (error) {
    // Someone released it before us, or only the answer was lost.
    if (!(await store.holdsLock().catch(() => true))) return [];
    const cause = error instanceof DiagnosticError ? error.diagnostics[0]?.detail : messageOf(error);
    const failure = problem("state-unlock-failed", "Error releasing the state lock", cause ?? "");
    return [withNext(failure, `If ${store.location} is still locked, release it`, "force-unlock", id)];
  }
}
