// What selected this run's stack, so that a suggested command selects it again in a fresh shell, and shows no secret.
import { join, relative, resolve } from "node:path";
import * as flag from "../common-flags.js";
import type { CommandLine, Selector } from "../../render/command-line.js";
import type { Invocation } from "../command.js";
import { Flags, type Flag, type GivenFlag } from "../flags.js";
import { COMMANDS } from "../table.js";
import type { Environment } from "../terminal.js";
import { extraVariables, splitWords } from "./shell-words.js";

/** Those that choose the workspace, the data directory, or where a backend keeps state. */
const SELECTING_VARIABLES = [
  ...["TF_WORKSPACE", "TF_DATA_DIR", "TF_CLOUD_HOSTNAME", "TF_CLOUD_ORGANIZATION", "TF_CLOUD_PROJECT"],
  ...["TF_HTTP_ADDRESS", "TF_HTTP_LOCK_ADDRESS", "TF_HTTP_UNLOCK_ADDRESS", "TF_FORCE_LOCAL_BACKEND"],
  ...["PGHOST", "PGPORT", "PGDATABASE", "PG_SCHEMA_NAME", "PG_TABLE_NAME"],
  ...["CONSUL_HTTP_ADDR", "CONSUL_NAMESPACE", "CONSUL_PARTITION"],
  ...["KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_CTX", "KUBE_NAMESPACE", "AWS_PROFILE", "ARM_SUBSCRIPTION_ID"],
];

/** They bear on the run too, but may hold secrets. */
const WITHHELD_VARIABLE = /^(TF_VAR_.+|TF_ENCRYPTION|PG_CONN_STR)$/;

/** The backend settings that say where state is. Any other may be a credential. */
const PLACE_SETTINGS = new Set([
  ...["bucket", "key", "prefix", "region", "profile", "workspace_key_prefix", "dynamodb_table", "use_lockfile"],
  ...["storage_account_name", "container_name", "resource_group_name", "subscription_id", "encrypt"],
  ...["path", "workspace_dir", "address", "lock_address", "unlock_address", "schema_name", "table_name"],
  ...["secret_suffix", "namespace", "config_path", "config_context", "hostname", "organization"],
]);

/** A URL with a user or a query can hold a password or a signature. */
const mayHoldSecret = (text: string): boolean => /:\/\/.*[@?]/s.test(text);

export type SpeltFlags = Pick<CommandLine, "variables" | "withheld"> & Readonly<{ words: readonly string[] }>;

function isSecretSetting({ name, text }: GivenFlag): boolean {
  if (name !== flag.BACKEND_CONFIG.name || !text.includes("=")) return false;
  return !PLACE_SETTINGS.has(settingName(text)) || mayHoldSecret(text);
}

const settingName = (text: string): string => text.slice(0, text.indexOf("=")).trim();

export function spellFlags(given: readonly GivenFlag[]): SpeltFlags {
  const [words, variables, withheld] = [[] as string[], new Set<string>(), new Set<string>()];
  for (const one of given) {
    const { name, text, bare } = one;
    if (name === flag.VAR.name) variables.add(settingName(text));
    else if (isSecretSetting(one)) withheld.add(`-${name} for ${settingName(text)}`);
    else if (name === flag.FROM.name && mayHoldSecret(text)) {
      // Left out, it would let the command fall back on this directory's own state.
      words.push(`-${name}=ADDRESS`);
      withheld.add(`-${name}`);
    } else words.push(bare ? `-${name}` : `-${name}=${text}`);
  }
  return { words, variables: [...variables], withheld: [...withheld] };
}

/** The flags of a command that choose its state. */
function selectingFlags(command: string): readonly Flag[] {
  if (command.startsWith("login")) return [];
  if (command === "init") return [...flag.VARIABLE_FLAGS, flag.BACKEND_CONFIG];
  if (/^(get|providers|workspace)\b/.test(command)) return flag.VARIABLE_FLAGS;
  return [...flag.VARIABLE_FLAGS, ...flag.PLACE_FLAGS];
}

/** What `TF_CLI_ARGS` would have added to another command in this shell, as far as it selects. */
function fromExtraArguments(command: string, env: Environment): GivenFlag[] {
  const words = extraVariables(command).flatMap((variable) => splitWords(env[variable] ?? "") ?? []);
  return words.flatMap((word, at) => {
    const [, name, inline = words[at + 1]] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    return name === undefined || inline === undefined ? [] : [{ name, text: inline, bare: false }];
  });
}

/** `flags` are all that the command needs. It adds the directory and the environment. */
export function selectedLine(
  { chdir, env }: Invocation,
  command: readonly string[],
  flags: SpeltFlags,
  operands: readonly string[] = [],
): CommandLine {
  // The workspace commands choose a workspace themselves, and refuse to while the environment does.
  const names = SELECTING_VARIABLES.filter((name) => name !== "TF_WORKSPACE" || command[0] !== "workspace");
  const set = names.flatMap((name) => (env[name] ? [[name, env[name]] as const] : []));
  const unshown = [
    ...set.flatMap(([name, value]) => (mayHoldSecret(value) ? name : [])),
    ...Object.keys(env).filter((name) => WITHHELD_VARIABLE.test(name) && env[name]),
  ];
  return {
    env: Object.fromEntries(set.filter(([, value]) => !mayHoldSecret(value))),
    words: [...(chdir === undefined ? [] : [`-chdir=${chdir}`]), ...command, ...flags.words, ...operands],
    variables: flags.variables,
    withheld: [...unshown.sort(), ...flags.withheld],
  };
}

/** For the commands that diagnostics suggest. */
export function selectorOf(invocation: Invocation): Selector {
  return (words) => {
    const length = COMMANDS.some(({ name }) => name === words.slice(0, 2).join(" ")) ? 2 : 1;
    const command = words.slice(0, length);
    const name = command.join(" ");
    const wanted = new Set(selectingFlags(name).map((one) => one.name));
    // In these two, -state means something else.
    if (invocation.name === "show" || invocation.name === "workspace new") wanted.delete(flag.STATE.name);
    const given = [...fromExtraArguments(name, invocation.env), ...invocation.flags.given];
    const distinct = new Map(given.map((one) => [`${one.name}=${one.text}`, one]));
    const flags = spellFlags([...distinct.values()].filter((one) => wanted.has(one.name)));
    return selectedLine(invocation, command, flags, words.slice(length));
  };
}

/** As if the command had been run for one stack of many alone, in one workspace. */
export function forStack(invocation: Invocation, stack = ".", workspace?: string): Invocation {
  const env = workspace === undefined ? invocation.env : { ...invocation.env, TF_WORKSPACE: workspace };
  if (stack === ".") return { ...invocation, env };
  const dir = resolve(invocation.dir, stack);
  const given = invocation.flags.given.map((one) =>
    one.name === flag.VAR_FILE.name ? { ...one, text: relative(dir, resolve(invocation.dir, one.text)) } : one,
  );
  return { ...invocation, env, dir, flags: new Flags(given), chdir: join(invocation.chdir ?? "", stack) };
}
