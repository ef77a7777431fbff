// Options with their defaults and their addresses parsed. No later stage sees them as they were given.
import { setMaxListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { ActionAddress } from "../addresses/action.js";
import type { Target } from "../addresses/target.js";
import type { RunEvent } from "../apply/events.js";
import type { StateStore } from "../backends/backend.js";
import type { Code } from "../base/codes.js";
import { Diagnostics, fail, messageOf, refuseCombination, refuseOption } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { Environment } from "../config/files.js";
import { parseActionAddress, parseTarget } from "../lang/parse-address.js";
import { systemHost, type Host } from "./host.js";
import type { RunOptions, StackOptions } from "./options.js";

const DEFAULT_RETRY_FOR_MS = 5 * 60_000;

type Resolved = Readonly<{
  /** Absolute. */
  dir: string;
  env: Environment;
  signal: AbortSignal;
  /** Only a run over many stacks gives `stackDir`, and only one over many workspaces gives `workspace`. */
  onEvent: (event: RunEvent, stackDir?: string, workspace?: string) => void;
  invoke?: ActionAddress;
  /** Nothing when there are none. */
  tags?: Readonly<Record<string, string>>;
  host: Host;
  /** The state to work on, where the caller has opened it already. */
  store?: StateStore;
  diagnostics: Diagnostics;
}> &
  Required<Pick<RunOptions, "mode" | "refresh" | "keepProtected" | "followState" | "sweep" | "search" | "retryForMs">> &
  Pick<RunOptions, "minimalRefresh" | "suppressForgetErrors" | "parallelism"> &
  Readonly<Record<"targets" | "excludes" | "replace" | "unprotect", readonly Target[]>>;

export type GivenOptions = Omit<RunOptions, "onEvent"> &
  Readonly<{ onEvent?: (event: RunEvent, stackDir: string, workspace: string) => void }>;

export type Request<Options = StackOptions> = Omit<Options, keyof Resolved> & Resolved;

function parseResource(flag: string, text: string): Target {
  const target = parseTarget(text);
  if (target.resource?.mode === "managed") return target;
  return fail("invalid-address", `Invalid ${flag} address`, `${text} is not a managed resource.`);
}

/** The root module holds every object, so it stands for `*`. */
function parseUnprotect(text: string): Target {
  if (text === "*") return { module: [] };
  const target = parseTarget(text);
  return target.resource ? parseResource("-unprotect", text) : target;
}

function checkSweep({ sweep, tags = {}, search, targets = [], excludes = [] }: GivenOptions): void {
  if (sweep && search === false)
    refuseCombination("-sweep deletes what the search finds, so it cannot go with -search=false.");
  const given: [string, unknown][] = Object.entries(tags);
  // An empty value most likely comes from a variable that was not set, and would match what has no value for the key.
  if (given.some(([key, value]) => key === "" || value === "" || typeof value !== "string")) {
    fail("invalid-option", "Invalid tag", "A tag needs a key and a value, as in -tag=env=pr-7.");
  }
  if (given.length > 0 && targets.length + excludes.length > 0)
    refuseCombination("A tag reaches past any -target or -exclude, so they cannot be used together.");
}

/** `api.ts` has checked the options' names and types. */
export function toRequest<Options extends GivenOptions>(
  options: Options,
  diagnostics = new Diagnostics(),
  host = systemHost,
): Request<Options> {
  const { targets = [], excludes = [], replace = [], unprotect = [], mode = "normal" } = options;
  if (targets.length > 0 && excludes.length > 0) refuseCombination("-target and -exclude cannot be used together.");
  if (replace.length > 0 && mode !== "normal") refuseCombination("-replace is only for a plan that builds.");
  if (options.minimalRefresh && (options.refresh === false || mode === "refresh-only"))
    refuseCombination("-minimal-refresh goes with neither -refresh=false nor -refresh-only.");
  if (options.invoke !== undefined && (mode !== "normal" || targets.length + excludes.length + replace.length > 0))
    refuseCombination("-invoke runs one action and changes no object, so it takes no other mode and no other address.");
  checkSweep(options);
  if (options.stateAddress === "") refuseOption("-from is empty, and names no state.");
  if (options.stateAddress && (options.statePath ?? options.stateOutPath))
    refuseCombination("Give -from or -state, not both.");
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  setMaxListeners(0, signal);
  return {
    ...options,
    ...{ mode, signal, host, diagnostics },
    dir: resolve(options.dir),
    env: options.env ?? process.env,
    onEvent: (options.onEvent as Resolved["onEvent"] | undefined) ?? ((): void => undefined),
    refresh: options.refresh ?? true,
    keepProtected: options.keepProtected ?? false,
    followState: options.followState ?? false,
    sweep: options.sweep ?? false,
    tags: Object.keys(options.tags ?? {}).length > 0 ? options.tags : undefined,
    search: options.search ?? true,
    retryForMs: options.retryForMs ?? DEFAULT_RETRY_FOR_MS,
    targets: targets.map((text) => parseTarget(text)),
    excludes: excludes.map((text) => parseTarget(text)),
    replace: replace.map((text) => parseResource("-replace", text)),
    unprotect: unprotect.map(parseUnprotect),
    invoke: options.invoke === undefined ? undefined : parseActionAddress(options.invoke),
  };
}

/** A file that an option names. `code` and `summary` head a failure to read it. */
export function readGivenFile(
  { dir }: Pick<Request, "dir">,
  name: string,
  code: Code,
  summary: string,
): Promise<Buffer> {
  return readFile(resolve(dir, name)).catch((error: unknown) => fail(code, summary, messageOf(error)));
}

/** For work that opens a stack more than once, and must not ask for a variable again. */
export function askingOnce(ask: StackOptions["ask"]): StackOptions["ask"] {
  const answers = new Map<string, Promise<string>>();
  return ask && ((variable) => getOrCreate(answers, JSON.stringify(variable), () => ask(variable)));
}
