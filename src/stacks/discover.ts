// Finds the root modules under a directory.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { Diagnostics, fail } from "../base/diagnostic.js";
import { relativeDir } from "../config/directories.js";
import { allModules } from "../config/tree.js";
import type { Request } from "../run/request.js";
import { locateStack, openStack, type Stack } from "../run/stack.js";

/** `name` is the stack's directory, relative to where the search began. */
export type Member = Readonly<{ name: string; stack: Stack }>;

const MAX_SEARCHED_DIRECTORIES = 100_000;

const CONFIG_FILE = /^[^.#].*\.(tf|tofu)(\.json)?$/;
const STATE_NAMES = ["terraform.tfstate", "terraform.tfstate.d"];

/** Hidden folders hold copies, such as `.terraform/modules`. Links are not followed, so that no stack is found twice. */
function candidates(top: string): string[] {
  const found: string[] = [];
  const queue = [top];
  for (const dir of queue) {
    const entries = readdirSync(dir, { withFileTypes: true });
    if (entries.some(({ name }) => CONFIG_FILE.test(name) || STATE_NAMES.includes(name))) found.push(dir);
    for (const entry of entries) {
      const isSkipped = entry.name.startsWith(".") || entry.name === "node_modules" || STATE_NAMES.includes(entry.name);
      if (entry.isDirectory() && !isSkipped) queue.push(join(dir, entry.name));
    }
    if (queue.length > MAX_SEARCHED_DIRECTORIES) {
      fail(
        "limit-exceeded",
        "Too many directories",
        `The search for stacks covers at most ${MAX_SEARCHED_DIRECTORIES}. Start it further down.`,
      );
    }
  }
  return found.sort();
}

const EXAMPLE_FOLDER = /^_?examples?$/i;

/** One that was never applied is not a stack. The survey tells that for an example with a backend. */
export function isExample({ name }: Member): boolean {
  return name.split("/").some((folder) => EXAMPLE_FOLDER.test(folder));
}

function keepsState({ dir, config }: Stack): boolean {
  return config.root.module.backend !== undefined || STATE_NAMES.some((name) => existsSync(join(dir, name)));
}

/** Variables are shared between the stacks, so each is given only those that it declares. */
function requestFor(request: Request, dir: string): Request {
  const variableArguments = request.variableArguments?.map((one) =>
    "file" in one ? { file: resolve(request.dir, one.file) } : one,
  );
  // Reading the configuration once more is worth it only when there are variables to share out.
  const isShared = request.variables !== undefined || variableArguments?.some((one) => "name" in one);
  const stack = isShared ? openStack({ ...request, dir, variableArguments }) : undefined;
  const declared = new Set(stack?.config.root.module.variables.keys());
  return {
    ...request,
    dir,
    // Its own run tells of whatever the search meets.
    onEvent: () => undefined,
    diagnostics: new Diagnostics(),
    variableArguments: variableArguments?.filter((one) => "file" in one || declared.has(one.name)),
    variables:
      request.variables && Object.fromEntries(Object.entries(request.variables).filter(([name]) => declared.has(name))),
  };
}

function refuseSharedDataDirs(members: readonly Member[]): void {
  if (new Set(members.map(({ stack }) => stack.dataDir)).size === members.length) return;
  fail(
    "invalid-option",
    "Invalid TF_DATA_DIR",
    "Stacks cannot share a data directory. Give one inside each stack, or none.",
  );
}

function refuseStrayVariables(members: readonly Member[], { variableArguments = [], variables }: Request): void {
  const given = [
    ...variableArguments.flatMap((one) => ("name" in one ? one.name : [])),
    ...Object.keys(variables ?? {}),
  ];
  const stray = given.find((name) => !members.some(({ stack }) => stack.config.root.module.variables.has(name)));
  if (stray !== undefined)
    fail("invalid-variable", "Value for undeclared variable", `None of the stacks declares a variable "${stray}".`);
}

/** A directory is a stack if it keeps state, or if nothing calls it and it is not in a folder of modules or examples. */
export function discoverStacks(request: Request): Member[] {
  const { dir: top } = locateStack(request);
  const all = candidates(top).map((dir) => ({
    name: relativeDir(top, dir),
    stack: openStack(requestFor(request, dir)),
  }));
  const called = new Set(
    all.flatMap(({ stack }) =>
      allModules(stack.config.root).flatMap(({ parent, dir }) => (parent ? resolve(stack.dir, dir) : [])),
    ),
  );
  const isModule = ({ name, stack }: Member): boolean => called.has(stack.dir) || name.split("/").includes("modules");
  const members = all.filter((member) => keepsState(member.stack) || !(isModule(member) || isExample(member)));
  if (members.length === 0) fail("no-configuration", "No stacks", `There is no root module in or under ${top}.`);
  refuseSharedDataDirs(members);
  refuseStrayVariables(members, request);
  return members;
}
