import { DEFAULT_WORKSPACE, type Backend } from "../../backends/backend.js";
import {
  hashBlock,
  readBackendRecord,
  recordMatches,
  sameSettings,
  writeBackendRecord,
  type BackendRecord,
} from "../../backends/record.js";
import type { JournalledSession } from "../../backends/session/journalled-session.js";
import { saveSelectedWorkspace } from "../../backends/workspace.js";
import { fail, problem } from "../../base/diagnostic.js";
import { decodeBackend, withBackendConfig } from "../../run/backend-config.js";
import { closing, openWorkspace } from "../../run/open-state.js";
import {
  backendBlockOf,
  DEFAULT_BACKEND,
  refuseChangedBackend,
  withBackend,
  type BackendChoice,
} from "../../run/stack-backend.js";
import type { Stack } from "../../run/stack.js";
import { editBetween } from "../../state/edit.js";
import { stripHistory } from "../../state/history/history.js";
import { State } from "../../state/state.js";
import { removeCreates, unknownCreates } from "../../state/unknown-creates.js";

export type InitBackendOptions = Readonly<{
  /** Each is `name=value` or the path of a file. A later one wins. */
  backendConfig?: readonly string[];
  reconfigure?: boolean;
  migrateState?: boolean;
  /** Asked before state is copied. Without it, a copy that is needed is an error. */
  confirm?: (question: string) => Promise<boolean>;
}>;

/** `implicit` marks the local backend of a stack that has no backend block. */
type Side = Readonly<{ type: string; backend: Backend; implicit?: boolean }>;

const isEmpty = (state: State): boolean => state.objects.size + state.outputs.size + unknownCreates(state).length === 0;

/** What the configuration and the options ask for, and whether the record already says so. */
async function wantedBackend(
  stack: Stack,
  record: BackendRecord | undefined,
  backendConfig: readonly string[],
): Promise<{ wanted: BackendRecord | undefined; unchanged: boolean }> {
  const block = backendBlockOf(stack);
  if (!block) return { wanted: undefined, unchanged: !record };
  const { type } = block;
  const { schema } = await stack.request.host.loadBackend(type, block.range);
  const written = decodeBackend(stack, block, schema);
  const hash = hashBlock(type, written);
  if (record && backendConfig.length === 0 && recordMatches(record, type, schema, written)) {
    return { wanted: record, unchanged: true };
  }
  const settings = await withBackendConfig(stack, type, written, backendConfig);
  const unchanged = record?.type === type && sameSettings(type, schema, record.settings, settings);
  return { wanted: { type, settings, hash }, unchanged };
}

class Migration {
  constructor(
    private readonly stack: Stack,
    private readonly from: Side,
    private readonly to: Side,
    private readonly options: InitBackendOptions,
  ) {}

  async run(): Promise<void> {
    const { stack, from, to } = this;
    let workspaces = await from.backend.workspaces();
    if (to.backend.singleWorkspace && workspaces.length > 1) {
      // A cloud block selects its own workspace, which the earlier backend need not have.
      const current = workspaces.includes(stack.workspace) ? stack.workspace : DEFAULT_WORKSPACE;
      const question =
        `The ${to.type} backend holds only one workspace. ` +
        `Copy only "${current}", and leave the others in the ${from.type} backend?`;
      if (!(await this.ask(question))) fail("state-not-migrated", "Migration cancelled", "Nothing was changed.");
      workspaces = [current];
    }
    for (const workspace of workspaces)
      await this.copy(workspace, to.backend.singleWorkspace ? DEFAULT_WORKSPACE : workspace);
    if (to.backend.singleWorkspace && stack.workspace !== DEFAULT_WORKSPACE) {
      await saveSelectedWorkspace(stack.dataDir, DEFAULT_WORKSPACE);
    }
  }

  private ask(question: string): Promise<boolean> {
    if (this.options.confirm) return this.options.confirm(question);
    return fail(
      "state-not-migrated",
      "Can't ask approval for state migration",
      `${question}\n\nInput is off, so say yes with -force-copy, or leave the state where it is with -reconfigure.`,
    );
  }

  private async within<T>(
    { type, backend }: Side,
    workspace: string,
    work: (session: JournalledSession) => Promise<T>,
  ): Promise<T> {
    const options = { operation: "migration", backend: type, workspace };
    return closing(this.stack, await openWorkspace(this.stack, backend, options), work);
  }

  private async copy(source: string, destination: string): Promise<void> {
    const { from, to } = this;
    const [fromStore, toStore] = [await from.backend.store(source), await to.backend.store(destination)];
    if (from.type === to.type && fromStore.location === toStore.location) return;
    const wasCopied = await this.within(from, source, async (session) => {
      const { state, location } = session;
      if (isEmpty(state)) return false;
      const copied = await this.within(to, destination, async (target) => {
        const there = target.state;
        if (there.lineage === state.lineage && !editBetween(there, state)) return false;
        const overwrites = isEmpty(there) ? "" : ", and overwrite the state that is there";
        if (!(await this.ask(`Copy the state in ${location} to ${target.location}${overwrites}?`))) {
          const detail = `It stays in ${location}. Later runs use ${target.location}, and do not see its objects.`;
          this.stack.request.diagnostics.warn("state-not-migrated", "State was not copied", detail);
          return false;
        }
        target.overwrite(state, state.serial);
        return true;
      });
      // Left full, the default local state would be offered again by the next fresh init, over a newer one.
      if (copied && from.implicit && source === DEFAULT_WORKSPACE) {
        session.record(removeCreates(unknownCreates(state)));
        session.replace(new State());
      }
      return copied;
    });
    const { dataDir, request } = this.stack;
    if (wasCopied && to.type !== "local") await stripHistory({ disk: request.host.disk, dataDir, workspace: source });
  }
}

/** Makes the data directory name the backend that the configuration asks for, and brings the state along. */
export async function initBackend(stack: Stack, options: InitBackendOptions): Promise<void> {
  const { backendConfig = [], reconfigure, migrateState } = options;
  const { diagnostics } = stack.request;
  const record = reconfigure ? undefined : await readBackendRecord(stack.dataDir);
  const { wanted, unchanged } = await wantedBackend(stack, record, backendConfig);
  if (!wanted && backendConfig.some(Boolean)) {
    diagnostics.warn(
      "invalid-backend",
      "Missing backend configuration",
      "-backend-config has no effect without a backend block.",
    );
  }
  if (!unchanged && record && !migrateState) {
    const detail = "The backend is not the one that this directory was initialized with.";
    refuseChangedBackend(problem("backend-not-initialized", "Backend configuration changed", detail));
  }
  const choice: BackendChoice = wanted ?? DEFAULT_BACKEND;
  let toSelect: string | undefined;
  await withBackend(stack, choice, async (backend) => {
    // Reaching the new backend comes first, so that one that does not work is never recorded.
    const workspace = backend.singleWorkspace ? DEFAULT_WORKSPACE : stack.workspace;
    toSelect = await backend.initialize?.(workspace);
    if (unchanged || (reconfigure && !wanted)) return;
    // What it holds is judged later, since a push over a damaged state needs the record.
    if (!backend.initialize) await (await backend.store(workspace)).read();
    if (reconfigure) return;
    const earlier = record ?? DEFAULT_BACKEND;
    await withBackend(stack, earlier, (old) => {
      const from = { type: earlier.type, backend: old, implicit: !record };
      const to = { type: choice.type, backend };
      return new Migration(stack, from, to, options).run();
    });
  });
  if (toSelect) await saveSelectedWorkspace(stack.dataDir, toSelect);
  if (wanted !== record || reconfigure) await writeBackendRecord(stack.dataDir, wanted);
}
