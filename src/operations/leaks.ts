// Finds objects that an earlier state held, that today's does not, and that are still alive.
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { objectKey } from "../addresses/instance.js";
import { targetContains } from "../addresses/target.js";
import { relativeDir } from "../config/directories.js";
import { fail, messageOf, type Diagnostics } from "../diagnostics/diagnostic.js";
import { parseTarget } from "../lang/parse-address.js";
import type { RunContext } from "../plan/context.js";
import { faultsOf } from "../plan/faults.js";
import { forgottenObjects, withForgotten, type Earlier, type Forgotten } from "../plan/forgotten.js";
import { Groundwork } from "../plan/groundwork.js";
import { shownId } from "../plan/secrets.js";
import { listHistory, readEarlierState } from "../state/history.js";
import { ifPresent } from "../state/private-file.js";
import { keyOf, type State } from "../state/state.js";
import { guarded } from "./guarded.js";
import { closing, openSession } from "./open-state.js";
import type { PlanOptions, Result } from "./options.js";
import { loadForPlan, prepareForDestroy } from "./planning.js";
import { openContext, withContext } from "./run.js";
import { encryptionOf } from "./stack-backend.js";
import type { Stack } from "./stack.js";

export type Leak = Readonly<{
  /** The address that it had. */
  address: string;
  id?: string;
  /** The state file that last held it. */
  foundIn: string;
  /** `unknown`: the provider could not tell, and the diagnostics say why. */
  status: "alive" | "gone" | "unknown";
  /** A `removed` block let it go on purpose, so it is put back only when it is named. */
  released: boolean;
  /** Where it would be put back. When another object has its address, it is deposed there, for the next apply to delete. */
  restoreAs: string;
}>;

export type LeakOptions = Omit<PlanOptions, "mode"> &
  Readonly<{
    /** Earlier states. Default: the backups, and rewild's own history. `targets` narrows the search. */
    files?: readonly string[];
    /** Puts those that are alive back into state. */
    restore?: boolean;
    approve?: (leaks: readonly Leak[]) => Promise<boolean>;
  }>;

export type LeakResult = Result<{
  searched: readonly string[];
  leaks: readonly Leak[];
  restored: readonly Leak[];
  declined: boolean;
}>;

async function defaultFiles({ dir, dataDir, workspace }: Stack): Promise<string[]> {
  const folder = workspace === "default" ? dir : join(dir, "terraform.tfstate.d", workspace);
  const backups = ((await ifPresent(readdir(folder))) ?? []).filter((name) =>
    /^terraform\.tfstate(\.\d+)?\.backup$/.test(name),
  );
  return [
    ...(await listHistory(dataDir, workspace)).map(({ path }) => path),
    ...backups.map((name) => join(folder, name)),
  ];
}

/** Newest first. A file that was not named must be of the same lineage, or it belongs to another stack. */
async function earlierStates(stack: Stack, today: State, files: readonly string[] | undefined): Promise<Earlier[]> {
  const earlier: Earlier[] = [];
  for (const file of files?.length ? files : await defaultFiles(stack)) {
    const path = resolve(stack.dir, file);
    const state = await readEarlierState(path, encryptionOf(stack).state()).catch((error: unknown) =>
      error instanceof Error && "syscall" in error
        ? fail("Cannot read the earlier state", messageOf(error))
        : Promise.reject(error as Error),
    );
    if (files?.length || !today.lineage || state.lineage === today.lineage)
      earlier.push({ name: relativeDir(stack.dir, path), state });
  }
  return earlier.sort((a, b) => b.state.serial - a.state.serial);
}

async function examine(
  context: RunContext,
  state: State,
  forgotten: readonly Forgotten[],
  diagnostics: Diagnostics,
): Promise<Leak[]> {
  const ground = new Groundwork(context, state, true);
  const moved = new Map(
    ground.managed.map((object) => [
      objectKey(ground.previous.get(keyOf(object)) ?? object.address, object.deposed),
      object,
    ]),
  );
  const leaks = forgotten.map(async ({ object, foundIn }): Promise<Leak> => {
    const asked = moved.get(keyOf(object)) ?? object;
    const leak = {
      address: objectKey(object.address),
      foundIn,
      released: ground.forgets(asked),
      restoreAs: keyOf(object),
    };
    try {
      const { value, recorded, unreachable } = await ground.refresher.refresh(asked);
      if (unreachable) throw unreachable;
      return { ...leak, id: shownId(recorded), status: value.kind === "null" ? "gone" : "alive" };
    } catch (error) {
      diagnostics.addAll(faultsOf(error));
      return { ...leak, status: "unknown" };
    }
  });
  return Promise.all(leaks).finally(() => ground.lookups.close());
}

export function leaks(options: LeakOptions): Promise<LeakResult> {
  return guarded(async (diagnostics) => {
    const targets = (options.targets ?? []).map((text) => parseTarget(text));
    const stack = await loadForPlan({ ...options, mode: "destroy" }, diagnostics);
    const context = openContext(stack, options, diagnostics);
    const rules = { operation: "leaks", readOnly: !options.restore, diagnostics, tolerant: true, selfInit: true };
    return closing(await openSession(stack, rules), diagnostics, async (session) => {
      const earlier = await earlierStates(stack, session.state, options.files);
      const forgotten = forgottenObjects(session.state, earlier).filter(
        ({ object }) => targets.length === 0 || targets.some((target) => targetContains(target, object.address)),
      );
      const state = withForgotten(session.state, forgotten, earlier);
      const found = await withContext(context, async () => {
        if (forgotten.length > 0) await prepareForDestroy(stack, context, state);
        return forgotten.length > 0 ? examine(context, state, forgotten, diagnostics) : [];
      });

      const result = { searched: earlier.map(({ name }) => name), leaks: found, restored: [] };
      const wanted = found.filter(
        ({ status, released }) => options.restore && status === "alive" && (!released || targets.length > 0),
      );
      if (wanted.length === 0) return result;
      if (options.approve && !(await options.approve(wanted))) return { ...result, declined: true };
      session.record({ put: wanted.flatMap(({ restoreAs }) => state.objects.get(restoreAs) ?? []) });
      return { ...result, restored: wanted };
    });
  });
}
