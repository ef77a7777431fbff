import { relative } from "node:path";
import * as flag from "./common-flags.js";
import { fail } from "../base/diagnostic.js";
import type { PlanMode, RunOptions, StackOptions, VariableArgument } from "../index.js";
import { printable } from "../render/text.js";
import type { SharedOptions } from "../run/options.js";
import type { Invocation } from "./command.js";
import { UsageError, type Flag } from "./flags.js";
import { decodeText, readFile } from "./input-files.js";
import { confirm, prompt, type Channel } from "./prompt.js";

export function allowsInput({ flags, env }: Invocation): boolean {
  const byEnvironment = flag.INPUT.parse(env.TF_INPUT ?? "") ?? true;
  return byEnvironment && flags.get(flag.INPUT) !== false && !flags.get(flag.JSON_OUTPUT);
}

function variableArguments({ flags }: Invocation): VariableArgument[] {
  return flags.given.flatMap(({ name, text }): VariableArgument[] => {
    if (name === flag.VAR_FILE.name) return [{ file: text }];
    const equals = text.indexOf("=");
    return name === flag.VAR.name ? [{ name: text.slice(0, equals), text: text.slice(equals + 1) }] : [];
  });
}

export function askFor(invocation: Invocation, channel: Channel): StackOptions["ask"] {
  if (!allowsInput(invocation)) return undefined;
  return async ({ name, description, secret }) => {
    const question = printable(description ? `var.${name}\n  ${description}` : `var.${name}`);
    const answer = await prompt(invocation, question, { secret, channel });
    const detail = `No answer was given for the variable "${name}". Set it with -var, -var-file or TF_VAR_${name}.`;
    return answer ?? fail("variable-missing", "No value for required variable", detail);
  };
}

/** Only a person answers this: neither -auto-approve nor a piped "yes" was meant for it. */
function askOfScope(invocation: Invocation): StackOptions["confirmScope"] {
  if (!allowsInput(invocation) || !process.stdin.isTTY) return undefined;
  return async ({ dir, provider, problem }) => {
    const stack = dir === invocation.dir ? "" : ` in ${relative(invocation.dir, dir)}`;
    const question = `Does ${provider}${stack} act where these objects were made?`;
    // Some commands have their result on standard output.
    return confirm(invocation, printable(`${problem.summary}.\n\n${problem.detail}\n\n${question}`), "stderr");
  };
}

/** What every operation takes, from whichever of the shared flags the command has. */
export function stackOptions(invocation: Invocation): SharedOptions {
  const { dir, env, flags, signal, terminal } = invocation;
  return {
    dir,
    startedIn: invocation.startedIn,
    env,
    signal,
    variableArguments: variableArguments(invocation),
    ask: askFor(invocation, "stdout"),
    acceptScope: flags.all(flag.ACCEPT_SCOPE),
    confirmScope: askOfScope(invocation),
    lock: flags.get(flag.LOCK),
    lockTimeoutMs: flags.get(flag.LOCK_TIMEOUT),
    stateAddress: flags.get(flag.FROM),
    backendConfig: flags.all(flag.BACKEND_CONFIG),
    statePath: flags.get(flag.STATE) || undefined,
    stateOutPath: flags.get(flag.STATE_OUT) || undefined,
    backupPath: flags.get(flag.BACKUP) || undefined,
    refresh: flags.get(flag.REFRESH),
    followState: flags.get(flag.FOLLOW_STATE),
    parallelism: flags.get(flag.PARALLELISM),
    retryForMs: flags.get(flag.RETRY_FOR),
    onEvent: (event) => {
      invocation.log?.(event);
      if (event.type === "notice") terminal.printError(`${printable(event.message)}\n`);
    },
  };
}

function addresses(invocation: Invocation, single: Flag<string>, fromFile: Flag<string>): string[] {
  const listed = invocation.flags.all(fromFile).flatMap((file) => {
    const lines = decodeText(readFile(invocation, file), file).split("\n");
    return lines.map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
  });
  return [...invocation.flags.all(single), ...listed];
}

function planMode({ flags, name }: Invocation): PlanMode {
  const destroy = name === "destroy" || flags.get(flag.DESTROY);
  const refreshOnly = name === "refresh" || flags.get(flag.REFRESH_ONLY);
  if (refreshOnly && destroy) throw new UsageError("Incompatible flags", "Give -destroy or -refresh-only, not both.");
  if (refreshOnly && flags.get(flag.REFRESH) === false) {
    throw new UsageError("Incompatible flags", "-refresh-only with -refresh=false would do nothing.");
  }
  if ((refreshOnly || destroy) && flags.has(flag.REPLACE)) {
    throw new UsageError("Incompatible flags", "-replace does not go with -destroy or -refresh-only.");
  }
  if (destroy) return "destroy";
  return refreshOnly ? "refresh-only" : "normal";
}

function typedTags({ flags }: Invocation): Record<string, string> {
  const tags = new Map<string, string>();
  for (const text of flags.all(flag.TAG)) {
    const [key, value] = [text.slice(0, text.indexOf("=")), text.slice(text.indexOf("=") + 1)];
    if ((tags.get(key) ?? value) !== value) {
      throw new UsageError("Incompatible flags", `An object must have each -tag, and none has two values for ${key}.`);
    }
    tags.set(key, value);
  }
  return Object.fromEntries(tags);
}

export function runOptions(invocation: Invocation): RunOptions & Readonly<{ mode: PlanMode }> {
  const { flags } = invocation;
  const targets = addresses(invocation, flag.TARGET, flag.TARGET_FILE);
  const excludes = addresses(invocation, flag.EXCLUDE, flag.EXCLUDE_FILE);
  if (targets.length > 0 && excludes.length > 0) {
    throw new UsageError("Incompatible flags", "Name either what to target or what to exclude, not both.");
  }
  if (targets.length === 0 && flags.has(flag.TARGET_FILE)) {
    throw new UsageError("No targets", "The -target-file names no address, and a run without one acts on everything.");
  }
  if (flags.all(flag.INVOKE).length > (flags.get(flag.ALL) ? 0 : 1)) {
    throw new UsageError("Incompatible flags", "-invoke runs one action of one stack.");
  }
  if (flags.has(flag.STACKS_AT_ONCE) && !flags.get(flag.ALL)) {
    throw new UsageError("Incompatible flags", "-stacks-at-once goes only with -all.");
  }
  return {
    ...stackOptions(invocation),
    unprotect: flags.all(flag.UNPROTECT),
    sweep: flags.get(flag.SWEEP),
    search: flags.get(flag.SEARCH),
    mode: planMode(invocation),

    minimalRefresh: flags.get(flag.MINIMAL_REFRESH),
    targets,
    excludes,
    replace: flags.all(flag.REPLACE),
    invoke: flags.get(flag.INVOKE),

    tags: typedTags(invocation),

    keepProtected: flags.get(flag.KEEP_PROTECTED),
    suppressForgetErrors: flags.get(flag.SUPPRESS_FORGET_ERRORS),
  };
}
