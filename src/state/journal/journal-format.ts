import { hash } from "node:crypto";
import { fail } from "../../base/diagnostic.js";
import { errorsOf } from "../../base/errors.js";
import { fieldOf, parseJson, textField } from "../../config/json.js";
import { NO_ENCRYPTION, type Cipher } from "../cipher.js";
import type { Intent, StateEdit } from "../edit.js";
import { StateReader } from "../format/reader.js";
import { Scanner } from "../format/scanner.js";
import { checksJson, outputsJson, resourcesJson } from "../format/writer.js";
import { entryEditsJson, scanEntries, SECTIONS_FIELD } from "../sections.js";
import { State } from "../state.js";
import { UNKNOWN_CREATES, type UnknownCreate } from "../unknown-creates.js";

const JOURNAL_VERSION = 2;
const READABLE_VERSIONS = [1, JOURNAL_VERSION];
const OWNER_FIELDS = ["backend", "location", "workspace", "lineage"];

/** Which state a journal belongs to. */
export type JournalOwner = Readonly<{ backend: string; location: string; workspace: string; lineage: string }>;

/** The first line, which is never encrypted. */
export type JournalHeader = JournalOwner & Readonly<{ version: number; encrypted: boolean }>;

export type JournalRecord =
  /** A state that holds every edit so far is about to be written, or is the one that the run began with. */
  | Readonly<{ kind: "checkpoint"; serial: number; hash: string }>
  /** The backend has the last checkpoint. */
  | Readonly<{ kind: "saved" }>
  | Readonly<{ kind: "intent"; id: number; action: Intent["action"]; object: string; create?: UnknownCreate }>
  | Readonly<{ kind: "edit"; edit: StateEdit; settles?: number }>;

const NEWLINE = 0x0a;

/** Of a state's plain bytes; empty when there is no state. */
export function hashOf(plain: Buffer | undefined): string {
  return plain ? hash("sha256", plain) : "";
}

export function encodeHeader(owner: JournalOwner, cipher: Cipher): Buffer {
  const header = { rewild_journal: JOURNAL_VERSION, ...owner, encrypted: cipher.encrypts };
  return Buffer.from(`${JSON.stringify(header)}\n`);
}

function recordJson(record: JournalRecord): string {
  if (record.kind === "intent") {
    return JSON.stringify({ ...record, create: record.create && UNKNOWN_CREATES.write?.(record.create) });
  }
  if (record.kind !== "edit") return JSON.stringify(record);
  const { remove, put, outputs, checks, entries } = record.edit;
  let text = '{"kind":"edit"';
  if (record.settles !== undefined) text += `,"settles":${record.settles}`;
  if (remove?.length) text += `,"remove":${JSON.stringify(remove)}`;
  if (put?.length) text += `,"resources":${resourcesJson(put).join("")}`;
  if (outputs) text += `,"outputs":${outputsJson(outputs)}`;
  if (checks) text += `,"check_results":${checksJson(checks)}`;
  if (entries) text += entryEditsJson(entries);
  // Raw attributes may have line breaks, but only between tokens, where they mean nothing.
  return `${text.replaceAll("\n", "")}}`;
}

export function encodeRecord(record: JournalRecord, cipher: Cipher): Buffer {
  const text = recordJson(record);
  if (!cipher.encrypts) return Buffer.from(`${text}\n`);
  return Buffer.concat([cipher.seal(Buffer.from(text)), Buffer.of(NEWLINE)]);
}

function decodeRecord(text: string, version: number): JournalRecord {
  const scanner: Scanner = new Scanner(text, "journal");
  const reader = new StateReader(scanner);
  const words = { kind: "", hash: "", action: "", object: "" };
  const numbers: { serial?: number; id?: number; settles?: number } = {};
  const put = new State();
  let edit: StateEdit = {};
  let listed: unknown;
  scanner.fields("a record", (field) => {
    if (field === "kind" || field === "hash" || field === "action" || field === "object") {
      words[field] = scanner.string(field);
    } else if (field === "serial" || field === "id" || field === "settles") numbers[field] = scanner.wholeNumber(field);
    else if (field === "remove") edit = { ...edit, remove: scanner.items(field, () => scanner.string("a key")) };
    else if (field === "create") listed = parseJson(scanner.raw());
    else if (field === "resources") reader.resources(put);
    else if (field === "outputs") edit = { ...edit, outputs: reader.outputs() };
    else if (field === "check_results") edit = { ...edit, checks: reader.checks() ?? [] };
    else if (field === SECTIONS_FIELD) edit = { ...edit, entries: scanEntries(scanner) };
    else scanner.refuse("unknown field");
  });
  scanner.end();
  const { kind, action, object } = words;
  const { serial, id, settles } = numbers;
  if (kind === "saved") return { kind };
  if (kind === "edit") return { kind, edit: { ...edit, put: [...put.objects.values()] }, settles };
  if (kind === "checkpoint" && serial !== undefined) return { kind, serial, hash: words.hash };
  if (kind === "intent" && id !== undefined) {
    if (action === "update" || action === "delete") return { kind, id, action, object };
    // Version 1 gives only the address.
    const data = listed ?? (version === 1 ? { address: object, arguments: {} } : undefined);
    if (action === "create") return { kind, id, action, object, create: UNKNOWN_CREATES.read(data, object) };
  }
  return scanner.refuse("unknown record");
}

/** `torn` when the run died before its first line was whole, so that it had done nothing. */
export function decodeHeader(bytes: Buffer, path: string): JournalHeader | "torn" | "damaged" {
  const end = bytes.indexOf(NEWLINE);
  if (end < 0) return "torn";
  const header = parseJson(bytes.toString("utf8", 0, end));
  const version = fieldOf(header, "rewild_journal");
  if (typeof version !== "number") return "damaged";
  if (!READABLE_VERSIONS.includes(version)) {
    fail(
      "unreadable-state",
      "Unsupported journal format",
      `${path} has format version ${version}, and this rewild reads up to version ${JOURNAL_VERSION}. ` +
        "It may hold objects that are not in state, so run the rewild that wrote it.",
    );
  }
  const [backend, location, workspace, lineage] = OWNER_FIELDS.map((name) => textField(header, name));
  if (!backend || !location || !workspace || lineage === undefined) return "damaged";
  return { version, backend, location, workspace, lineage, encrypted: fieldOf(header, "encrypted") === true };
}

/** The records up to the first whole line that cannot be read, if any. A last line with no end is left out. */
export async function decodeRecords(
  bytes: Buffer,
  header: JournalHeader,
  stateCipher: Cipher,
): Promise<{ records: JournalRecord[]; unreadableLine?: number }> {
  const cipher = header.encrypted ? stateCipher : NO_ENCRYPTION;
  const records: JournalRecord[] = [];
  let start = bytes.indexOf(NEWLINE) + 1;
  for (let end = bytes.indexOf(NEWLINE, start); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
    try {
      records.push(
        decodeRecord((await cipher.open(bytes.subarray(start, end), "journal")).plain.toString(), header.version),
      );
    } catch (error) {
      // Without its key, nothing is known of the line.
      if (errorsOf(error).some(({ code }) => code === "key-unavailable")) throw error;
      return { records, unreadableLine: records.length + 2 };
    }
    start = end + 1;
  }
  return { records };
}
