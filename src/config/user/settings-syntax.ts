// The CLI configuration is written in an older dialect of HCL: names may be quoted, several settings may share a
// line, and there are no expressions. The lock file fits the same grammar.
import { fail } from "../../base/diagnostic.js";
import { positionAt, type SourceFile } from "../../base/source.js";
import { isRecord, parseJson } from "../json.js";

/** `a "b" { c = 1 }` is `a` holding `b` holding `c`. Order and repeats are kept. */
export type Setting = Readonly<{
  name: string;
  value: SettingValue;
  /** Its file and line. */
  place: () => string;
  /** Fails with the setting's place. */
  refuse: (why: string) => never;
}>;

type SettingValue =
  | Readonly<{ kind: "text"; text: string }>
  | Readonly<{ kind: "list"; items: readonly SettingValue[] }>
  | Readonly<{ kind: "group"; settings: readonly Setting[] }>;

const MAX_DEPTH = 32;
const SPACE = /(?:\s+|#.*|\/\/.*|\/\*[^]*?\*\/)*/y;
const TOKEN = /"(?:[^"\\\n]|\\.)*"|[\w.-]+|[=:,{}[\]]/y;

class SettingsReader {
  private offset = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly summary: string,
  ) {}

  private placeOf(offset: number): string {
    return `${this.file.name}, line ${positionAt(this.file, offset).line}`;
  }

  /** Names the line but shows none of it, since the file may hold tokens. */
  private refuseAt(offset: number, why: string): never {
    return fail("invalid-configuration", this.summary, `${this.placeOf(offset)}: ${why}.`);
  }

  private refuse(expected: string): never {
    return this.refuseAt(this.offset, `expected ${expected}`);
  }

  /** The next token, or "" at the end. */
  private peek(): string {
    SPACE.lastIndex = this.offset;
    this.offset += SPACE.exec(this.file.text)?.[0].length ?? 0;
    if (this.offset === this.file.text.length) return "";
    TOKEN.lastIndex = this.offset;
    return TOKEN.exec(this.file.text)?.[0] ?? this.refuse("a name, a quoted string or a bracket");
  }

  private take(token: string): boolean {
    if (this.peek() !== token) return false;
    this.offset += token.length;
    return true;
  }

  private word(expected: string): string {
    const token = this.peek();
    const text = token.startsWith('"') ? parseJson(token) : /^[\w.-]/.test(token) && token;
    if (typeof text !== "string") return this.refuse(expected);
    this.offset += token.length;
    return text;
  }

  private value(depth: number): SettingValue {
    if (this.take("{")) return { kind: "group", settings: this.settings("}", depth + 1) };
    if (!this.take("[")) return { kind: "text", text: this.word("a value") };
    if (depth > MAX_DEPTH) this.refuse(`no more than ${MAX_DEPTH} levels of nesting`);
    const items: SettingValue[] = [];
    while (!this.take("]")) {
      items.push(this.value(depth + 1));
      if (!this.take(",") && this.peek() !== "]") this.refuse('"," or "]"');
    }
    return { kind: "list", items };
  }

  private setting(depth: number): Setting {
    if (depth > MAX_DEPTH) this.refuse(`no more than ${MAX_DEPTH} levels of nesting`);
    const name = this.word("a name");
    const { offset } = this;
    const head = { name, place: () => this.placeOf(offset), refuse: (why: string) => this.refuseAt(offset, why) };
    if (this.take("=") || this.take(":") || this.peek() === "{") return { ...head, value: this.value(depth) };
    return { ...head, value: { kind: "group", settings: [this.setting(depth + 1)] } };
  }

  private settings(end: string, depth: number): Setting[] {
    const settings: Setting[] = [];
    while (!this.take(end)) {
      settings.push(this.setting(depth));
      this.take(",");
    }
    return settings;
  }

  /** JSON is the same grammar inside one pair of braces. */
  read(): Setting[] {
    if (this.file.text.includes("\0")) this.refuse("UTF-8 text, but the file is saved as UTF-16");
    return this.settings(isRecord(parseJson(this.file.text)) && this.take("{") ? "}" : "", 0);
  }
}

/** `summary` heads the error for a file that cannot be read. */
export function parseSettings(file: SourceFile, summary: string): readonly Setting[] {
  return new SettingsReader(file, summary).read();
}

/** What a group holds. In JSON a run of blocks may be written as a list of groups. */
export function settingsIn(value: SettingValue): readonly Setting[] {
  if (value.kind === "group") return value.settings;
  return value.kind === "list" ? value.items.flatMap(settingsIn) : [];
}

/** The contents of every group of that name. */
export function settingsUnder(settings: readonly Setting[], name: string): Setting[] {
  return settings.flatMap((setting) => (setting.name === name ? settingsIn(setting.value) : []));
}

/** A later one wins. */
export function findSetting(settings: readonly Setting[], name: string): Setting | undefined {
  return settings.findLast((setting) => setting.name === name);
}

export function textOfSetting({ name, value, refuse }: Setting): string {
  return value.kind === "text" ? value.text : refuse(`"${name}" must be a string`);
}

export function textSetting(settings: readonly Setting[], name: string): string | undefined {
  const setting = findSetting(settings, name);
  return setting && textOfSetting(setting);
}

export function textsSetting(settings: readonly Setting[], name: string): string[] {
  const setting = findSetting(settings, name);
  if (!setting) return [];
  const refuse = (): never => setting.refuse(`"${name}" must be a list of strings`);
  const items = setting.value.kind === "list" ? setting.value.items : refuse();
  return items.map((item) => (item.kind === "text" ? item.text : refuse()));
}
