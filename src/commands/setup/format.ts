import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { isUtf8 } from "node:buffer";
import { codeOf, messageOf, type Diagnostics } from "../../base/diagnostic.js";
import { formatFile } from "../../hcl/format.js";
import { compareText } from "../../values/text.js";

export type FormatOptions = Readonly<{
  dir: string;
  /** Files and directories. Default: `dir` itself. */
  targets?: readonly string[];
  recursive?: boolean;
  /** Default: true. */
  write?: boolean;
  /** Also give each change as a unified diff. */
  diff?: boolean;
}>;

/** `name` is relative to `dir`. */
export type FormattedFile = Readonly<{ name: string; diff?: string }>;

const EXTENSIONS = [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl"];
/** Hidden files, and the backups that editors leave. */
const IGNORED = /^\.|~$|^#.*#$/;

const isFormattable = (name: string): boolean => EXTENSIONS.some((extension) => name.endsWith(extension));

async function unifiedDiff(name: string, before: string, after: string): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(`old/${name}`, `new/${name}`, before, after, undefined, undefined, options);
}

class FormatRun {
  readonly changed: FormattedFile[] = [];

  constructor(
    private readonly options: FormatOptions,
    private readonly diagnostics: Diagnostics,
  ) {}

  async target(path: string): Promise<void> {
    await this.attempt(path, async () => {
      if ((await stat(path)).isDirectory()) return this.directory(path);
      if (isFormattable(path)) return this.file(path);
      const detail = `${this.nameOf(path)} cannot be formatted. Its name must end in one of ${EXTENSIONS.join(", ")}.`;
      this.diagnostics.error("format-failed", "Unsupported file type", detail);
    });
  }

  private nameOf(path: string): string {
    return relative(resolve(this.options.dir), path) || ".";
  }

  /** One path that cannot be read or written does not stop the others. */
  private async attempt(path: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      const why = codeOf(error) === "ENOENT" ? "There is no such file or directory." : messageOf(error);
      this.diagnostics.error("format-failed", `Cannot format ${this.nameOf(path)}`, why);
    }
  }

  private async directory(path: string): Promise<void> {
    const entries = await readdir(path, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      const inner = join(path, entry.name);
      if (IGNORED.test(entry.name)) continue;
      if (!entry.isDirectory() && isFormattable(entry.name)) await this.attempt(inner, () => this.file(inner));
      if (entry.isDirectory() && this.options.recursive) await this.attempt(inner, () => this.directory(inner));
    }
  }

  private async file(path: string): Promise<void> {
    const name = this.nameOf(path);
    const bytes = await readFile(path);
    // Writing back what was decoded with replacement characters would lose the original bytes.
    if (!isUtf8(bytes))
      return this.diagnostics.error("invalid-encoding", "Invalid character encoding", `${name} is not UTF-8 text.`);
    const text = bytes.toString("utf8");
    const formatted = formatFile({ name, text }, this.diagnostics);
    if (formatted === undefined || formatted === text) return;
    if (this.options.write ?? true) await writeFile(path, formatted);
    this.changed.push({ name, diff: this.options.diff ? await unifiedDiff(name, text, formatted) : undefined });
  }
}

/** Puts configuration files in the canonical style. A file that does not parse is reported and left alone. */
export async function format(
  options: FormatOptions,
  diagnostics: Diagnostics,
): Promise<{ changed: readonly FormattedFile[] }> {
  const run = new FormatRun(options, diagnostics);
  for (const target of options.targets?.length ? options.targets : ["."])
    await run.target(resolve(options.dir, target));
  return { changed: run.changed };
}

export type FormatTextOptions = Readonly<{ text: string; name?: string; diff?: boolean }>;

export type FormattedText = Readonly<{ text: string; changed: boolean; diff?: string }>;

/** As `format`, for text that is not in a file. The result is ready to print: it ends with a line break. */
export async function formatText(options: FormatTextOptions, diagnostics: Diagnostics): Promise<FormattedText> {
  const { name = "<stdin>" } = options;
  const text = formatFile({ name, text: options.text }, diagnostics) ?? options.text;
  const changed = text !== options.text;
  const diff = changed && options.diff ? await unifiedDiff(name, options.text, text) : undefined;
  return { text: text.endsWith("\n") ? text : `${text}\n`, changed, diff };
}
