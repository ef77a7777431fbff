import { fail } from "../../base/diagnostic.js";
import { fieldOf, parseJson as parsePlain, textField } from "../../config/json.js";
import type { Stamp } from "../../state/state.js";
import { parseJson, writeJson, type Json } from "../../values/json-text.js";
import type { BackendContext, ForeignLock, LockAttempt, LockInfo, StateStore } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import { LOCK, md5, READ, refuseUnlock, timeIn, unless, UNLOCK, WRITE } from "../remote.js";
import { refusedWith, type Api } from "./api.js";
import {
  ensureWorkspace,
  requireWorkspace,
  runsRemotely,
  workspaceIn,
  type Grouping,
  type Workspace,
} from "./workspace.js";

const CREATING_OPERATIONS = ["workspace-new", "migration"];
const CHANGING_OPERATIONS = ["OperationTypeApply", "OperationTypeRefresh"];

/** The outputs as `show -json` lays them out, in base64. An encrypted state shows none. */
function outputsOf(content: Buffer): string | undefined {
  const state = parseJson(content.toString());
  const outputs: Json | undefined = state instanceof Map ? state.get("outputs") : undefined;
  if (!(outputs instanceof Map)) return undefined;
  for (const output of outputs.values()) {
    if (output instanceof Map && !output.has("sensitive")) output.set("sensitive", false);
  }
  return Buffer.from(writeJson(outputs)).toString("base64");
}

/** The host has one lock for each workspace, whose id is the organization and the workspace's name. */
export class CloudStore implements StateStore {
  readonly location: string;
  private readonly lockId: string;
  private path: string | undefined;
  private held: Workspace["lock"];
  /** The state version that this store first read or last wrote. */
  private knownVersion: string | undefined;
  private latest: Stamp | undefined;

  constructor(
    private readonly api: Api,
    private readonly name: string,
    private readonly grouping: Grouping,
    private readonly env: BackendContext["env"],
  ) {
    this.lockId = `${api.organization}/${name}`;
    this.location = `${api.host}/${this.lockId}`;
  }

  read(): Promise<Buffer | undefined> {
    return this.call(READ, async () => {
      const version = await this.currentVersion();
      if (!version) {
        const { hasState, attributes } = await this.describe();
        const denied = hasState || fieldOf(attributes, "permissions", "can-read-state-versions") === false;
        if (denied) throw new Error("the token may not read this workspace's state");
        this.knownVersion ??= "";
        return undefined;
      }
      const address = textField(version, "attributes", "hosted-state-download-url");
      if (!address) throw new Error("the host gave no address for the state; the token may not be allowed to read it");
      const content = await this.api.download(address);
      if (content.length === 0) throw new Error("the host has a state version, and gave nothing for it");
      const state = parsePlain(content.toString());
      this.latest = { lineage: textField(state, "lineage") ?? "", serial: Number(fieldOf(state, "serial")) };
      this.knownVersion ??= textField(version, "id");
      return content;
    });
  }

  write(content: Buffer, stamp: Stamp): Promise<void> {
    const { latest, env } = this;
    return this.call(WRITE, async () => {
      const attributes = {
        ...stamp,
        md5: md5(content).toString("hex"),
        state: content.toString("base64"),
        "json-state-outputs": outputsOf(content),
        // The caller has checked what is there: it is a forced push, or an earlier try of this write that arrived.
        force: latest !== undefined && (latest.lineage !== stamp.lineage || latest.serial >= stamp.serial),
      };
      const relationships = env.TFE_RUN_ID ? { run: { data: { type: "runs", id: env.TFE_RUN_ID } } } : undefined;
      const data = { type: "state-versions", attributes, relationships };
      this.knownVersion = textField(await this.api.send("POST", await this.pathOf("state-versions"), { data }), "id");
      this.latest = stamp;
    });
  }

  async isUntouched(): Promise<boolean> {
    const version = await this.call(READ, () => this.currentVersion());
    return !!this.knownVersion && textField(version, "id") === this.knownVersion;
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    const { api, lockId: id } = this;
    return this.call(LOCK, async () => {
      const creates = CREATING_OPERATIONS.includes(info.Operation);
      const workspace = creates ? await ensureWorkspace(api, this.name, this.grouping) : await this.describe();
      if (CHANGING_OPERATIONS.includes(info.Operation)) await this.refuseRemoteExecution(workspace);
      const reason = `Locked by rewild for ${info.Who} (${info.ID})`;
      const asked = api.send("POST", `${workspace.path}/actions/lock`, { reason }).then(workspaceIn);
      const taken = await unless(refusedWith(409), asked);
      const { lock } = taken ?? (await this.describe());
      // A request that was sent again meets the lock that its first try took.
      if (!taken && lock?.reason !== reason) return this.foreign(lock);
      this.held = { owner: lock?.owner ?? "", reason };
      return { kind: "locked", id };
    });
  }

  /** Not every host tells who has the lock and why, so each is compared only where it does. */
  async holdsLock(): Promise<boolean> {
    const { held } = this;
    const { lock } = await this.call(LOCK, () => this.describe());
    if (!held || !lock) return false;
    return (["owner", "reason"] as const).every((field) => !held[field] || !lock[field] || held[field] === lock[field]);
  }

  async unlock(): Promise<void> {
    // The host would let a run release the lock of another that has the same token.
    if (this.held && (await this.holdsLock())) {
      await this.call(UNLOCK, async () => this.api.send("POST", await this.pathOf("actions/unlock")));
    }
    this.held = undefined;
  }

  forceUnlock(id: string): Promise<void> {
    return this.call(UNLOCK, async () => {
      const { lock, path } = await this.describe();
      if (!lock || id !== this.lockId) refuseUnlock(this.location, id, lock && this.lockId);
      await this.api.send("POST", `${path}/actions/force-unlock`);
    });
  }

  async writtenAt(): Promise<Date | undefined> {
    return timeIn(textField(await this.call(READ, () => this.currentVersion()), "attributes", "created-at"));
  }

  async currentLock(): Promise<ForeignLock | undefined> {
    const { lock } = await this.call(READ, () => this.describe());
    return lock && this.foreign(lock);
  }

  private foreign(lock: Workspace["lock"]): ForeignLock {
    const record = { ID: this.lockId, Who: lock?.owner, Info: lock?.reason };
    return { kind: "held", holder: parseLockInfo(JSON.stringify(record)) };
  }

  private async refuseRemoteExecution(workspace: Workspace): Promise<void> {
    if (this.env.TF_FORCE_LOCAL_BACKEND || !(await runsRemotely(this.api, workspace))) return;
    fail(
      "unsupported",
      "Remote execution is not supported",
      `The runs of ${this.location} happen on its host, with the variables and policies that are kept there, ` +
        "and rewild runs only here. Set the workspace's execution mode to local, " +
        "or set TF_FORCE_LOCAL_BACKEND=1 to go ahead without them.",
    );
  }

  private async describe(): Promise<Workspace> {
    const workspace = await requireWorkspace(this.api, this.name);
    this.path = workspace.path;
    return workspace;
  }

  private async pathOf(part: string): Promise<string> {
    return `${this.path ?? (await this.describe()).path}/${part}`;
  }

  private async currentVersion(): Promise<unknown> {
    return unless(refusedWith(404), this.api.send("GET", await this.pathOf("current-state-version")));
  }

  private call<T>(summary: string, work: () => Promise<T>): Promise<T> {
    return this.api.calls.run(summary, this.location, work);
  }
}
