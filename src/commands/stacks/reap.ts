// Destroys the workspaces that match and have not been written for a while.
import { fail, refuseCombination, type Diagnostic } from "../../base/diagnostic.js";
import { SharedProviders } from "../../providers/sharing.js";
import type { Host } from "../../run/host.js";
import type { RunOptions, StackOptions } from "../../run/options.js";
import { askingOnce, type Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { discoverStacks } from "../../stacks/discover.js";
import type { WorkspaceOutcome } from "../../stacks/reap/outcome.js";
import { workspaceMatcher } from "../../stacks/reap/patterns.js";
import { findPreviews, type Found } from "../../stacks/reap/previews.js";
import { ReapRun, type ReapListener } from "../../stacks/reap/reap-run.js";
import { findUsers } from "../../stacks/reap/users.js";

export type ReapOptions = Omit<StackOptions, "onEvent"> &
  Pick<RunOptions, "refresh" | "unprotect" | "sweep" | "search" | "followState" | "parallelism" | "retryForMs"> &
  Readonly<{
    /** Names, in which `*` stands for any text. Only its own name matches `default`. */
    workspaces: readonly string[];
    /** How long ago a workspace must last have been written. Zero takes it at any age. */
    olderThanMs: number;
    /** Takes each workspace in every stack in and under `dir`. */
    all?: boolean;
    /** Plans, and changes nothing. */
    dryRun?: boolean;
    /** Only finds the workspaces that are due, which needs no provider. */
    listOnly?: boolean;
    /** Deletes each workspace that it has emptied. */
    deleteWorkspace?: boolean;
    /** Over all workspaces. Default: 8. */
    stacksAtOnce?: number;
    onEvent?: ReapListener;
    /** Called once, when all plans are made. The result repeats `warnings`. */
    onPlanned?: (workspaces: readonly WorkspaceOutcome[], warnings: readonly Diagnostic[]) => void;
    /** Asked before the first change. Without it, the run goes ahead. */
    approve?: (workspaces: readonly WorkspaceOutcome[]) => Promise<boolean>;
  }>;

/** `workspaces` are all that match, by name. */
export type Reaped = Readonly<{ workspaces: readonly WorkspaceOutcome[]; declined: boolean }>;

function refuseOneState({ statePath, stateOutPath, backupPath, stateAddress }: Request): void {
  if ((statePath ?? stateOutPath ?? backupPath ?? stateAddress) === undefined) return;
  refuseCombination("reap works on many states, so none can be named.");
}

/** A provider's log belongs to one run, which knows the secrets to take out of it. */
function sharingHost({ host, env }: Request, providers: SharedProviders): Host {
  if (env.TF_LOG || env.TF_LOG_PROVIDER) return host;
  return {
    ...host,
    openCatalog: (options) => {
      const { dir, dataDir } = options;
      return providers.catalogFor(dir, host.openCatalog(options), () => host.openCatalog({ dir, dataDir, env }));
    },
  };
}

function warnOfAbsent({ workspaces, diagnostics }: Request<ReapOptions>, { previews }: Found): void {
  const found = new Set(previews.map(({ outcome }) => outcome.workspace));
  for (const name of workspaces.filter((one) => !one.includes("*") && !found.has(one))) {
    diagnostics.warn(
      "workspace-missing",
      "No such workspace",
      `There is no workspace "${name}", so it was not destroyed.`,
    );
  }
}

async function reapWith(
  request: Request<ReapOptions>,
  providers: SharedProviders,
): Promise<Partial<Reaped & { ok: boolean }>> {
  const { dryRun, listOnly, approve, diagnostics, signal } = request;
  const matches = workspaceMatcher(request.workspaces);
  const members = request.all ? discoverStacks(request) : [{ name: ".", stack: openStack(request) }];
  const found = await findPreviews(members, matches, request);
  if (!request.all && found.previews.length === 0 && !members[0]?.stack.config.exists) {
    fail(
      "no-configuration",
      "No configuration files",
      "There is no stack here. To reap those under this directory, add -all.",
    );
  }
  warnOfAbsent(request, found);
  const run = new ReapRun(found, await findUsers(found, diagnostics), request);
  const result = (): Partial<Reaped & { ok: boolean }> => {
    const workspaces = run.outcomes;
    return { workspaces, ok: !signal.aborted && workspaces.every(({ status }) => status !== "failed") };
  };
  if (listOnly) return result();
  await run.plan();
  // The answer may be long in coming, and some providers are started in another way to delete.
  await providers.close();
  request.onPlanned?.(run.outcomes, [...diagnostics.all]);
  if (dryRun || !run.outcomes.some(({ status }) => status === "due")) return result();
  if (approve && !(await approve(run.outcomes))) return { ...result(), ok: false, declined: true };
  await run.apply(approve ? undefined : () => Promise.resolve(true));
  return result();
}

export async function reap(request: Request<ReapOptions>): Promise<Partial<Reaped>> {
  refuseOneState(request);
  const providers = new SharedProviders(request.host.clock);
  const host = sharingHost(request, providers);
  try {
    return await reapWith({ ...request, mode: "destroy", host, ask: askingOnce(request.ask) }, providers);
  } finally {
    await providers.close();
  }
}
