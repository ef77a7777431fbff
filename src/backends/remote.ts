// What the backends that talk to a service have in common.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Code } from "../base/codes.js";
import { codeOf, DiagnosticError, fail, messageOf } from "../base/diagnostic.js";
import { rethrow } from "../base/errors.js";
import type { HttpOptions } from "../base/http/client.js";
import { allowSlowConnections } from "../base/http/connecting.js";
import type { Tls } from "../base/http/tls.js";
import { parseJson } from "../config/json.js";
import { homeOf } from "../config/user/cli-config.js";
import { writeJson } from "../values/json-text.js";
import { DEFAULT_WORKSPACE, type BackendContext, type LockInfo } from "./backend.js";
import { RETRY, withRetries } from "./retries.js";
import { invalidSettings } from "./settings.js";

export const READ = "Failed to read state";
export const WRITE = "Failed to write state";
export const LOCK = "Error acquiring the state lock";
export const UNLOCK = "Error releasing the state lock";
export const LIST = "Failed to list workspaces";
export const DELETE = "Failed to delete the workspace";

const CALL_LIMIT_MS = 300_000;
export const SILENCE_LIMIT_MS = 120_000;

/** Hiding a shorter text would garble messages, and give it away by the gaps. */
const SHORTEST_SECRET = 4;

export function httpOptions({ dir, env }: BackendContext, tls: Tls = {}): HttpOptions {
  const failure = { code: "backend-failed", summary: "Failed to reach the backend" } as const;
  return { dir, env, tls, retry: RETRY, silenceMs: SILENCE_LIMIT_MS, maxBytes: 2 ** 30, failure };
}

export const md5 = (content: Buffer): Buffer => createHash("md5").update(content).digest();

export function workspaceList(names: Iterable<string>): string[] {
  const others = [...new Set(names)].filter((name) => name && name !== DEFAULT_WORKSPACE && !name.includes("/"));
  return [DEFAULT_WORKSPACE, ...others.sort()];
}

/** Byte for byte as OpenTofu would write it again, since it compares the texts to release a lock in DynamoDB. */
export function lockRecord(info: LockInfo, path: string): string {
  return writeJson({ ...info, Created: info.Created.replace(/\.(\d*?)0*Z$/, ".$1Z").replace(".Z", "Z"), Path: path });
}

export function refuseUnlock(location: string, id: string, holder: string | undefined): never {
  return fail(
    "state-unlock-failed",
    UNLOCK,
    holder ? `The lock on ${location} has the id ${holder}, not ${id}.` : `${location} is not locked.`,
  );
}

/** Runs `make` when first asked, and again only if it failed. */
export function lazily<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () =>
    (made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    }));
}

/** Undefined when the work fails in the expected way. */
export async function unless<T>(expected: (error: unknown) => boolean, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (expected(error)) return undefined;
    throw error;
  }
}

export function pathIn({ dir, env }: BackendContext, path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homeOf(env), path.slice(1)) : resolve(dir, path);
}

/** The path is not repeated, since a secret is often given where its file was meant. */
export function readNamedFile(context: BackendContext, setting: string, path: string): Buffer {
  try {
    return readFileSync(pathIn(context, path));
  } catch (error) {
    return invalidSettings(`The file that "${setting}" names cannot be read (${codeOf(error)}).`);
  }
}

/** A proxy's sign-in page comes with a 200 too, and must pass neither for "no state" nor for a write that was taken. */
export function jsonAnswer(body: Buffer): unknown {
  const data = parseJson(body.toString());
  if (data === undefined) throw new Error("the answer is not JSON, so something other than the service gave it");
  return data;
}

function plainCause(error: unknown): string {
  // A parser's message quotes what it was given.
  if (error instanceof SyntaxError) return "an answer or a file was not valid JSON";
  return messageOf(error) || (codeOf(error) ?? "no reason was given");
}

/** Gives each call to a service a time limit and its retries, and turns its failure into a diagnostic with no credential. */
export class Calls {
  private readonly secrets = new Set<string>();

  constructor(
    private readonly describe: (error: unknown) => string | undefined = () => undefined,
    private readonly limitMs = CALL_LIMIT_MS,
    private readonly code: Code = "backend-failed",
    /** For a service whose SDK does not try again by itself. */
    private readonly mayPass: (error: unknown) => boolean = () => false,
  ) {
    allowSlowConnections();
  }

  secret<T extends string | undefined>(text: T): T {
    if (text && text.length >= SHORTEST_SECRET) this.secrets.add(text).add(encodeURIComponent(text));
    return text;
  }

  async run<T>(summary: string, location: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const stopper = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => {
        reject(new Error(`no answer in ${this.limitMs / 1000} seconds`));
        stopper.abort();
      }, this.limitMs);
    });
    try {
      return await Promise.race([withRetries(() => work(stopper.signal), this.mayPass, stopper.signal), late]);
    } catch (error) {
      if (error instanceof DiagnosticError) rethrow(error, (one) => ({ ...one, detail: this.hide(one.detail) }));
      return fail(this.code, summary, `${location}: ${this.hide(this.describe(error) ?? plainCause(error))}`);
    } finally {
      clearTimeout(timer);
    }
  }

  private hide(text: string): string {
    const longestFirst = [...this.secrets].sort((a, b) => b.length - a.length);
    const hidden = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "(hidden)"), text);
    return hidden.replace(/(https?:\/\/)(?:[^\s/]*@)?([^\s?]*)(?:\?\S*)?/g, "$1$2");
  }
}

export function timeIn(text: string | undefined): Date | undefined {
  const time = new Date(text ?? NaN);
  return Number.isNaN(time.getTime()) ? undefined : time;
}
