// What one test file keeps on disk while it runs: its states with their journals, and a log of what their clean-up
// needs. The process holds a lock on the log, which tells a test that runs from one that was killed.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { fail } from "../base/diagnostic.js";
import type { SourceFile } from "../base/source.js";
import { fieldOf, isRecord, listField, parseJson, textField, textsField } from "../config/json.js";
import type { Values } from "../config/tests/model.js";
import type { Disk, LogFile } from "../state/disk.js";
import { mapChildren, unknownAsNull } from "../values/inspect.js";
import { valueFromJson, valueToJson } from "../values/json.js";
import { deepMarks, unmarkDeep, withMarks } from "../values/marks.js";
import { DYNAMIC } from "../values/types.js";
import { EPHEMERAL, isMapping, SENSITIVE, type MappingValue } from "../values/value.js";
import type { RunOutputs } from "./variables.js";

const LOG = "runs.log";
const VERSION = 1;

/** A run block that is about to change its state. */
export type AppliedRun = Readonly<{
  /** Its place in the file. */
  index: number;
  /** What it was evaluated with, but for ephemeral values. */
  variables: Values;
  outputs: RunOutputs;
  /** The objects, by key, that its state has imported so far, and that the test therefore did not make. */
  imported: readonly string[];
}>;

const foldersOf = (dataDir: string): string => join(dataDir, "rewild", "tests");

function valuesData(values: Values): unknown {
  const kept = [...values].filter(([, value]) => !(deepMarks(value) & EPHEMERAL));
  return kept.map(([name, value]) => ({
    name,
    json: valueToJson(unknownAsNull(unmarkDeep(value)), DYNAMIC),
    // An object of outputs keeps the mark of each.
    sensitive: isMapping(value) && !value.marks ? secretEntries(value) : deepMarks(value) !== 0,
  }));
}

const secretEntries = ({ entries }: MappingValue): string[] =>
  [...entries].flatMap(([name, part]) => (deepMarks(part) ? name : []));

function readValues(data: unknown, field: string): Values {
  return new Map(
    listField(data, field).map((item) => {
      const value = valueFromJson(textField(item, "json") ?? "null", DYNAMIC);
      const names = new Set<unknown>(textsField(item, "sensitive"));
      const parts = mapChildren(value, (part, name) => withMarks(part, names.has(name) ? SENSITIVE : 0));
      return [textField(item, "name") ?? "", withMarks(parts, fieldOf(item, "sensitive") === true ? SENSITIVE : 0)];
    }),
  );
}

export class TestFolder {
  readonly applied: AppliedRun[] = [];
  #log: LogFile | undefined;

  /** Nothing is written until it is opened. */
  constructor(
    private readonly disk: Disk,
    private readonly dataDir: string,
    readonly source: SourceFile,
    readonly path = join(foldersOf(dataDir), `${Date.now()}-${randomBytes(4).toString("hex")}`),
  ) {}

  /** Those of tests that no longer run, newest first. */
  static async abandoned(disk: Disk, dataDir: string): Promise<TestFolder[]> {
    const folders: TestFolder[] = [];
    for (const name of (await disk.list(foldersOf(dataDir))).sort().reverse()) {
      const path = join(foldersOf(dataDir), name);
      if (!/^\d+-\w+$/.test(name) || (await disk.isOpen(join(path, LOG)))) continue;
      // A last line without its end was never synced, so its run block had not begun.
      const [head, ...runs] = ((await disk.read(join(path, LOG)))?.toString() ?? "")
        .split("\n")
        .slice(0, -1)
        .map(parseJson);
      if (head === undefined && runs.length === 0) continue;
      const [file, text] = [textField(head, "file"), textField(head, "text")];
      if (fieldOf(head, "version") !== VERSION || file === undefined || text === undefined || !runs.every(isRecord)) {
        const detail = `${join(path, LOG)} is damaged, or another version of rewild wrote it.`;
        fail("unreadable-state", "Cannot read what a test left", detail);
      }
      const folder = new TestFolder(disk, dataDir, { name: file, text }, path);
      for (const run of runs) {
        const [variables, outputs] = [readValues(run, "variables"), readValues(run, "outputs")];
        folder.applied.push({ index: Number(run.index), variables, outputs, imported: textsField(run, "imported") });
      }
      folders.push(folder);
    }
    return folders;
  }

  /** The data directory of the state whose first run block is at this place. */
  stateDir(first: number): string {
    return join(this.path, String(first));
  }

  /** Makes the folder, which only its owner can read. */
  open(): LogFile {
    if (this.#log) return this.#log;
    this.disk.makeFolder(this.dataDir, this.path);
    this.#log = this.disk.openLog(join(this.path, LOG));
    this.#append({ version: VERSION, file: this.source.name, text: this.source.text });
    return this.#log;
  }

  async record(run: AppliedRun): Promise<void> {
    this.#append({ ...run, variables: valuesData(run.variables), outputs: valuesData(run.outputs) });
    await this.open().sync();
    this.applied.push(run);
  }

  /** With `keep`, the folder stays for `test -cleanup`. */
  async close({ keep }: Readonly<{ keep: boolean }>): Promise<void> {
    try {
      if (keep) return;
      // The log goes last, so that whatever a kill leaves is still found.
      for (const name of await this.disk.list(this.path))
        if (name !== LOG) await this.disk.remove(join(this.path, name));
      await this.disk.remove(this.path);
    } finally {
      this.#log?.close();
    }
  }

  #append(entry: object): void {
    this.open().append(Buffer.from(`${JSON.stringify(entry)}\n`));
  }
}
