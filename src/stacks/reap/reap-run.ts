// Plans the teardown of each workspace that is due, and carries the plans out side by side.
import type { RunEvent } from "../../apply/events.js";
import { DEFAULT_WORKSPACE } from "../../backends/backend.js";
import { present, warning } from "../../base/diagnostic.js";
import { settleAll } from "../../base/errors.js";
import { components } from "../../base/graphs.js";
import type { ApplyOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import type { StackOutcome } from "../outcome.js";
import { Semaphore } from "../semaphore.js";
import { StackSetRun, type StackSetOptions } from "../set-run.js";
import type { SurveyedStack } from "../survey.js";
import { LockedPreview } from "./locked-preview.js";
import type { WorkspaceOutcome } from "./outcome.js";
import type { AgeLimit, Found, Preview } from "./previews.js";
import { sparingNeeded, type Users } from "./users.js";

export type ReapTerms = Omit<StackSetOptions, "onEvent"> & AgeLimit & Readonly<{ deleteWorkspace?: boolean }>;

export type ReapListener = (event: RunEvent, stackDir: string, workspace: string) => void;

/** More than for `-all`, since workspaces share their providers. */
const DEFAULT_AT_ONCE = 8;

const changed = (preview: Preview, to: Partial<WorkspaceOutcome>): Preview => ({
  ...preview,
  outcome: { ...preview.outcome, ...to },
});

const hasLeftovers = ({ applied }: StackOutcome): boolean =>
  applied?.leftovers?.left.some(({ heldBack }) => heldBack === undefined) ?? false;

const KEPT_FOR_SWEEP = warning(
  "workspace-not-empty",
  "The workspace was kept for its leftovers",
  "Its state holds the evidence that a sweep needs. Add -sweep to delete them, or -search=false to leave them.",
);

export class ReapRun {
  readonly #stacks: Semaphore;
  readonly #workspaces: Semaphore;
  readonly #runs = new Map<string, StackSetRun>();
  #previews: readonly Preview[];

  constructor(
    private readonly found: Found,
    private readonly users: Users,
    private readonly request: Request<ReapTerms>,
  ) {
    const atOnce = request.stacksAtOnce ?? DEFAULT_AT_ONCE;
    [this.#stacks, this.#workspaces] = [new Semaphore(atOnce), new Semaphore(atOnce)];
    const previews = found.previews.map((one) => (this.#hasNoWork(one) ? changed(one, { status: "empty" }) : one));
    this.#previews = sparingNeeded(previews, users);
  }

  get outcomes(): WorkspaceOutcome[] {
    return this.#previews.map(({ outcome }) => outcome);
  }

  /** A workspace with a stack that cannot be planned is left whole. */
  async plan(): Promise<void> {
    const planned = this.#previews.map(async (preview) => {
      const { workspace, status } = preview.outcome;
      const stacks = this.#toDestroy(preview);
      if (status !== "due" || stacks.length === 0) return preview;
      const onEvent = (event: RunEvent, dir?: string): void => this.request.onEvent(event, dir, workspace);
      const run = new StackSetRun(stacks, { ...this.request, onEvent }, this.#stacks);
      this.#runs.set(workspace, run);
      const outcomes = await run.plan();
      return changed(preview, {
        stacks: outcomes,
        status: outcomes.every((one) => one.status === "planned") ? "due" : "failed",
      });
    });
    this.#previews = sparingNeeded(await settleAll(planned), this.users);
  }

  /** Each workspace waits for those that need it. Where they need each other, the order is that of their names. */
  async apply(approveMore: ApplyOptions["approve"]): Promise<void> {
    const byName = new Map(this.#previews.map((preview) => [preview.outcome.workspace, preview]));
    const usersOf = ({ outcome }: Preview): Preview[] =>
      [...(this.users.get(outcome.workspace) ?? [])].flatMap((name) => byName.get(name) ?? []);
    const started = new Map<Preview, Promise<Preview>>();
    for (const preview of components(this.#previews, usersOf).flat()) {
      const earlier = Promise.all(usersOf(preview).flatMap((user) => started.get(user) ?? []));
      started.set(
        preview,
        earlier.then((users) => this.#inTurn(preview, users, approveMore)),
      );
    }
    this.#previews = await settleAll(this.#previews.map((one) => present(started.get(one), "a workspace's turn")));
  }

  /** An empty state can still lead a search to what its objects left behind. */
  #toDestroy(preview: Preview): SurveyedStack[] {
    const { surveys, outcome } = preview;
    return outcome.objects || this.request.sweep || this.#removes(preview) ? surveys.map(({ self }) => self) : [];
  }

  /** A workspace that never had a state has no age, and may have been made a moment ago. */
  #removes({ outcome, surveys }: Preview): boolean {
    const { deleteWorkspace = false, olderThanMs } = this.request;
    return deleteWorkspace && outcome.workspace !== DEFAULT_WORKSPACE && (surveys.length > 0 || olderThanMs === 0);
  }

  #hasNoWork(preview: Preview): boolean {
    return preview.outcome.status === "due" && this.#toDestroy(preview).length === 0 && !this.#removes(preview);
  }

  async #inTurn(preview: Preview, users: readonly Preview[], approveMore: ApplyOptions["approve"]): Promise<Preview> {
    if (preview.outcome.status !== "due") return preview;
    const neededBy = users.flatMap(({ outcome }) => (outcome.status === "done" ? [] : outcome.workspace));
    if (neededBy.length > 0) return changed(preview, { status: "needed", neededBy });
    return this.#workspaces.take(async () => {
      if (this.request.signal.aborted) return changed(preview, { status: "stopped" });
      // What was done must be told even when a later part throws.
      let progress: Partial<WorkspaceOutcome> = {};
      const { ok, diagnostics } = await toResult<object>(async (found) => {
        const locked = new LockedPreview(preview, this.request);
        try {
          progress = await this.#destroy(preview, locked, approveMore);
          if (progress.status !== "done" || !this.#removes(preview)) return;
          if (progress.stacks?.some(hasLeftovers)) return found.add(KEPT_FOR_SWEEP);
          await locked.remove(found);
          progress = { ...progress, removed: true };
        } finally {
          await locked.release(found);
        }
      });
      const all = [...preview.outcome.diagnostics, ...diagnostics];
      return changed(preview, { ...progress, diagnostics: all, ...(!ok && { status: "failed" }) });
    });
  }

  async #destroy(
    preview: Preview,
    locked: LockedPreview,
    approveMore: ApplyOptions["approve"],
  ): Promise<Partial<WorkspaceOutcome>> {
    const lock = await locked.lock();
    if (lock) return { status: "locked", lock };
    if (!(await locked.isStillOld(this.found.stacks))) return { status: "young", revived: true };
    const run = this.#runs.get(preview.outcome.workspace);
    const stacks = (await run?.apply(approveMore, (name) => locked.termsFor(name))) ?? [];
    return { stacks, status: stacks.every(({ status }) => status === "done") ? "done" : "failed" };
  }
}
