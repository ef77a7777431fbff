import { constants, isUtf8 } from "node:buffer";
import { fail } from "../base/diagnostic.js";
import { COMPATIBLE_VERSION } from "../base/version.js";
import { quoteJson } from "../values/json-text.js";
import { parseFormat3 } from "./format/format-3.js";
import { StateReader } from "./format/reader.js";
import { Scanner, unreadableState } from "./format/scanner.js";
import { checksJson, outputsJson, resourcesJson, unknownJson } from "./format/writer.js";
import { applyEntries, scanEntries, SECTIONS_FIELD, sectionsJson } from "./sections.js";
import { State } from "./state.js";

const FORMAT_VERSION = 4;
const BYTE_ORDER_MARK = "\ufeff";
const UTF_16_MARKS = ["fffe", "feff"];

/** Usually the first field. It is found before the rest is read, whose shape depends on it. */
function versionOf(text: string, name: string): number {
  const scanner = new Scanner(text, name);
  const leading = /^\s*\{\s*"version"\s*:\s*(\d{1,9})\s*[,}]/.exec(text);
  let version = leading ? Number(leading[1]) : undefined;
  if (!leading) {
    scanner.fields("the state", (field) => {
      if (field === "version") version = scanner.wholeNumber('"version"');
      else scanner.raw();
    });
  }
  if (version === undefined) scanner.refuse('there is no "version" field, so this is not a state file', 0);
  if (version === FORMAT_VERSION || version === 3) return version;
  const advice =
    Number(version) > FORMAT_VERSION
      ? "A later engine wrote it, so use that engine."
      : "Upgrade it by running `apply -refresh-only` once with OpenTofu or Terraform.";
  return fail(
    "unreadable-state",
    "Unsupported state format",
    `${name} has format version ${version}, and rewild reads versions 3 and ${FORMAT_VERSION}. ${advice}`,
  );
}

/** `name` says where the text came from, for errors. */
export function parseState(source: string, name: string): State {
  const text = source.startsWith(BYTE_ORDER_MARK) ? source.slice(1) : source;
  const scanner = new Scanner(text, name);
  if (versionOf(text, name) === 3) return parseFormat3(scanner);
  const reader = new StateReader(scanner);
  const state = new State();
  scanner.fields("the state", (field) => {
    if (field === "version" || field === "terraform_version") scanner.raw();
    else if (field === "serial") state.serial = scanner.wholeNumber('"serial"');
    else if (field === "lineage") state.lineage = scanner.optionalString('"lineage"');
    else if (field === "outputs") state.outputs = reader.outputs();
    else if (field === "resources") reader.resources(state);
    else if (field === "check_results") state.checks = reader.checks();
    else if (field === SECTIONS_FIELD) applyEntries(state.sections, scanEntries(scanner));
    else state.unknownFields = reader.unknown(state.unknownFields, field);
  });
  scanner.end();
  return state;
}

export function decodeState(bytes: Buffer, name: string): State {
  if (bytes.length > constants.MAX_STRING_LENGTH) {
    fail(
      "limit-exceeded",
      "State too large",
      `${name} has ${bytes.length} bytes, and the limit is ${constants.MAX_STRING_LENGTH}.`,
    );
  }
  // Windows PowerShell writes it for `state pull > file`.
  if (UTF_16_MARKS.includes(bytes.toString("hex", 0, 2))) {
    unreadableState(`${name} is UTF-16 text, and a state must be UTF-8. Save it as UTF-8.`);
  }
  // Parsed first, since a truncated state may end half-way through a character, and that is the better cause to give.
  const state = parseState(bytes.toString(), name);
  if (!isUtf8(bytes)) unreadableState(`${name} is not valid UTF-8. Restore it from a backup.`);
  return state;
}

function statePieces(state: State): string[] {
  const { serial, lineage } = state;
  const head =
    `{"version":${FORMAT_VERSION},"terraform_version":"${COMPATIBLE_VERSION}","serial":${serial},` +
    `"lineage":${quoteJson(lineage)},"outputs":${outputsJson(state.outputs)},"resources":`;
  const tail = `,"check_results":${checksJson(state.checks)}${sectionsJson(state.sections)}${unknownJson(state.unknownFields)}}\n`;
  return [head].concat(resourcesJson(state.objects.values(), state.resourceFields), tail);
}

/** One line, in OpenTofu's layout and order. */
export function serializeState(state: State): string {
  return statePieces(state).join("");
}

const PIECES_PER_WRITE = 64;

/** The bytes of `serializeState`, made without ever holding the whole text as well. */
export function encodeState(state: State): Buffer {
  const pieces = statePieces(state);
  let bytes = Buffer.allocUnsafe(pieces.reduce((length, piece) => length + piece.length, 0));
  let used = 0;
  for (let at = 0; at < pieces.length; at += PIECES_PER_WRITE) {
    const text = pieces.slice(at, at + PIECES_PER_WRITE).join("");
    const needed = used + Buffer.byteLength(text);
    if (needed > bytes.length) bytes = Buffer.concat([bytes.subarray(0, used)], Math.ceil(needed * 1.25));
    used += bytes.write(text, used);
  }
  return bytes.subarray(0, used);
}
