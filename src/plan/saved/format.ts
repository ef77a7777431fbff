// The saved plan: a line that names the format and its version, then gzipped JSON.
// What follows from the configuration or from state, such as dependencies and prior values, is not stored twice.
import { gunzipSync, gzipSync } from "node:zlib";
import { problem, raise, withNext, type Diagnostic } from "../../base/diagnostic.js";
import type { ConfigSnapshot } from "../../config/model.js";
import { markedPaths, markPaths, unmarkDeep } from "../../values/marks.js";
import { decodeMsgpack } from "../../values/msgpack-decode.js";
import { encodeMsgpack } from "../../values/msgpack-encode.js";
import { DYNAMIC, type Type } from "../../values/types.js";
import { SENSITIVE, type Path, type Value } from "../../values/value.js";
import type { ActionReason } from "../plan.js";

const SIGNATURE = "rewild plan ";
const FORMAT_VERSION = 2;

/** An attribute's name, or an element's key as msgpack in base64. */
export type SavedPath = readonly (string | Readonly<{ key: string }>)[];

/** Msgpack in base64. */
export type SavedValue = Readonly<{ data: string; sensitive: readonly SavedPath[] }>;

// The shapes below are frozen. They are spelt out so that a change to `Plan` cannot change a file unnoticed.

type SavedKey = number | string | undefined;

type SavedAddress = Readonly<{
  module: readonly Readonly<{ name: string; key: SavedKey }>[];
  mode: "managed" | "data" | "ephemeral";
  type: string;
  name: string;
  key: SavedKey;
}>;

type SavedProvider = Readonly<{ module: readonly string[]; source: string; alias?: string; key?: SavedKey }>;

type SavedObject = Readonly<{
  address: SavedAddress;
  deposed?: string;
  previousAddress?: SavedAddress;
  provider: SavedProvider;
}>;

type SavedLift = Readonly<{
  attribute: string;
  value: SavedValue;
  by: "configuration" | "-unprotect";
  needsUpdate: boolean;
  takesContents: boolean;
}>;

type SavedTags = Readonly<Record<string, string>>;

type SavedSighting = Readonly<{ types: readonly string[]; id: string; importId?: string; identity?: string }>;

type SavedLeftover = Readonly<{
  type: string;
  id: string;
  provider: string;
  evidence: Readonly<{
    kind: "alive-again" | "derived" | "made" | "cluster" | "inside" | "create" | "tag";
    of: string;
  }>;
  heldBack?: string;
  heldBy?: "guard" | "unreadable";
}>;

/** Since format 2. State does not hold the object, so the change does. */
export type SavedSweepable = Readonly<{
  leftover: SavedLeftover;
  grounds: Readonly<{
    object: SavedSighting;
    place?: SavedTags;
    tags: string;
    mustBeIdle: boolean;
    mustBeGone?: SavedSighting;
  }>;
  owner?: string;
  after: readonly string[];
  before: readonly string[];
  creates: readonly string[];
  value: SavedValue;
  private?: string;
  identity?: Readonly<{ json: string; schemaVersion: number }>;
}>;

/** Since format 2. */
type SavedSweep = Readonly<{
  tags?: SavedTags;
  tagsOnly?: boolean;
  named: readonly SavedLeftover[];
  searches: readonly Readonly<{
    provider: string;
    where: SavedTags;
    as?: string;
    searched: readonly string[];
    notSearched: readonly Readonly<{ what: string; why: string; failed: boolean }>[];
  }>[];
}>;

/** Since format 2. */
export type SavedInvocation = Readonly<{
  address: Omit<SavedAddress, "mode">;
  caller?: SavedAddress;
  trigger?: Readonly<{
    event: `${"before" | "after"}_${"create" | "update" | "destroy"}`;
    index: number;
    position: number;
  }>;
  provider: SavedProvider;
  config: SavedValue;
  isFinal: boolean;
}>;

export type SavedChange = SavedObject &
  Readonly<{
    action:
      | "no-op"
      | "create"
      | "read"
      | "update"
      | "delete"
      | "forget"
      | "delete-then-create"
      | "create-then-delete"
      | "forget-then-create";
    reason?: ActionReason;
    /** Left out when it is the prior value. */
    after?: SavedValue;
    plannedPrivate?: string;
    replacePaths: readonly SavedPath[];
    importing?: Readonly<{ id?: string }>;
    createBeforeDestroy: boolean;
    newFirstBecause?: string;
    goesWith?: readonly string[];
    /** Since format 2. */
    leftAlive?: string;
    lifts?: readonly SavedLift[];
    leftover?: SavedSweepable;
    /** Since format 2, as is `unread`. */
    takenAlong?: Readonly<{ accepted: readonly string[]; foreign: readonly string[]; unlisted?: boolean }>;
    unread?: string;
    validated?: boolean;
    invocations?: readonly SavedInvocation[];
    provisioned?: Readonly<{ create: boolean; destroy: boolean }>;
  }>;

type SavedStatus = "pass" | "fail" | "error" | "unknown";

export type SavedCheck = Readonly<{
  kind: string;
  configAddress: string;
  status: SavedStatus;
  objects: readonly Readonly<{ address: string; status: SavedStatus; failures: readonly string[] }>[];
}>;

export type SavedSides = Readonly<{ before: SavedValue; after: SavedValue }>;

type SavedOutput = SavedSides &
  Readonly<{
    name: string;
    action: "no-op" | "create" | "update" | "delete";
    beforeSensitive: boolean;
    afterSensitive: boolean;
  }>;

type SavedScope = Readonly<{
  key: string;
  record: Readonly<{ salt: string; inputs: Readonly<Record<string, string>>; credentials?: string }>;
  isProved: boolean;
}>;

export type SavedPlan = Readonly<{
  mode: "normal" | "destroy" | "refresh-only";
  timestamp: string;
  workspace: string;
  /** The state that the plan was made from. It has a digest when a journal had added to it. */
  basis: Readonly<{ lineage: string; serial: number; digest?: string }>;
  config: ConfigSnapshot;
  /** The providers whose schemas the values are written in, each with its version where it has one. */
  providers: readonly Readonly<{ source: string; version?: string }>[];
  /** Without the ephemeral ones. */
  variables: readonly (readonly [string, SavedValue])[];
  /** Since format 2. */
  givenVariables?: SavedPlan["variables"];
  /** In the state file's format. */
  priorState: string;
  changes: readonly SavedChange[];
  invoked?: readonly SavedInvocation[];
  drift: readonly (SavedObject & SavedSides & Readonly<{ key: string }>)[];
  outputs: readonly SavedOutput[];
  checks: readonly SavedCheck[];
  kept: readonly Readonly<{ key: string; because: string }>[];
  sweep?: SavedSweep;
  ephemerals: readonly Readonly<{ address: SavedAddress; provider: SavedProvider }>[];
  obsolete: readonly string[];
  relevant: readonly Readonly<{ resource: string; path: SavedPath }>[];
  remoteSecrets?: readonly Readonly<{ resource: string; texts: readonly string[] }>[];
  /** Since format 2. */
  scopes?: readonly SavedScope[];
  targets: readonly string[];
  excludes: readonly string[];
  followState: boolean;
}>;

const pack = (value: Value, type: Type): string =>
  Buffer.from(encodeMsgpack(unmarkDeep(value), type)).toString("base64");
const unpack = (data: string, type: Type): Value => decodeMsgpack(Buffer.from(data, "base64"), type);

export function savePath(path: Path): SavedPath {
  return path.map((step) => (typeof step === "string" ? step : { key: pack(step.key, DYNAMIC) }));
}

export function loadPath(path: SavedPath): Path {
  return path.map((step) => (typeof step === "string" ? step : { key: unpack(step.key, DYNAMIC) }));
}

export function saveValue(value: Value, type: Type = DYNAMIC): SavedValue {
  return { data: pack(value, type), sensitive: markedPaths(value, SENSITIVE).map(savePath) };
}

export function loadValue({ data, sensitive }: SavedValue, type: Type = DYNAMIC): Value {
  return markPaths(unpack(data, type), sensitive.map(loadPath), SENSITIVE);
}

export function encodePlan(plan: SavedPlan): Buffer {
  return Buffer.concat([Buffer.from(`${SIGNATURE}${FORMAT_VERSION}\n`), gzipSync(JSON.stringify(plan), { level: 1 })]);
}

export const MANY_PLANS_SIGNATURE = "rewild plans ";

export function holdsManyPlans(content: Buffer): boolean {
  return content.toString("latin1", 0, MANY_PLANS_SIGNATURE.length) === MANY_PLANS_SIGNATURE;
}

export function isSavedPlan(content: Buffer): boolean {
  return content.toString("latin1", 0, SIGNATURE.length) === SIGNATURE;
}

export function decodePlan(content: Buffer, name: string): SavedPlan {
  const unreadable = (why: string): Diagnostic =>
    problem("unreadable-plan", "Cannot read the saved plan", `${name} ${why}`);
  const refuse = (why: string): never => raise(unreadable(why));
  const isZip = content.toString("latin1", 0, 2) === "PK";
  if (isZip)
    raise(withNext(unreadable("was saved by Terraform or OpenTofu."), "To make it again, run", "plan", "-out=FILE"));
  if (holdsManyPlans(content))
    raise(withNext(unreadable("holds the plans of many stacks."), "To apply them, run", "apply", "-all", name));
  if (!isSavedPlan(content)) refuse("is not a saved plan.");
  const end = content.indexOf("\n");
  const version = Number(content.toString("latin1", SIGNATURE.length, end));
  if (version > FORMAT_VERSION) refuse("was saved by a newer rewild.");
  try {
    // The checksum in the gzip stream vouches for the shape.
    return JSON.parse(gunzipSync(content.subarray(end + 1)).toString()) as SavedPlan;
  } catch {
    return refuse("is damaged or incomplete.");
  }
}
