// Judges, from its text alone, whether a part that cannot be read might hold something that a destroy must honour.
import type { Code } from "../../base/codes.js";
import { Diagnostics, isError, problem, type Diagnostic } from "../../base/diagnostic.js";
import { textOf, type SourceRange } from "../../base/source.js";
import type { UnreadablePart } from "../model.js";

/** Matches the word where it could open a block, in either syntax, but not in a reference or within a sentence. */
function opensBlock(word: string): RegExp {
  const startsLine = `^[^\\w\\n]{0,80}${word}\\b(?![-.]|"?[ \\t]*(?:::|=(?!\\s*\\{)))`;
  return new RegExp(`${startsLine}|\\b${word}(?:[ \\t]+"[\\w-]|[ \\t\\w-]{0,80}\\{|"\\s*:)`, "m");
}

/** After a dot it is a reference, such as `var.force_destroy`, and sets nothing. */
const setsGuard = (names: readonly string[]): RegExp => new RegExp(`(?<![\\w.])\\w{0,80}(?:${names.join("|")})`);

// What an unreadable part might hold, in the words of the message that stops a destroy.
export const PREVENT_DESTROY = "prevent_destroy";
export const PROTECTION = "a protection";
export const MOVED_BLOCK = "a moved block";
export const REMOVED_BLOCK = "a removed block";
export const PASSED_PROVIDERS = "the providers passed to a module";
export const DESTROY_PROVISIONER = "a destroy-time provisioner";
const DESTROY_ACTION = "an action_trigger for a destroy";
export const PROVIDER_SETTINGS = "a provider's settings";
export const BACKEND = "the backend";
export const ENCRYPTION = "the state's encryption";
export const REQUIRED_PROVIDERS = "required_providers";
export const OVERRIDE = "an override";
export const ANYTHING = "a protection or a provider's settings";

/** Text might hold the thing named when all the patterns match. */
type Rule = readonly [mightHold: string, ...patterns: RegExp[]];

const ofAResource = (guardNames: readonly string[]): readonly Rule[] => [
  [PREVENT_DESTROY, /prevent_destroy/],
  [PROTECTION, /\blifecycle\b/, /\bdestroy"?\s*[=:]/],
  ["a guard against deletion", setsGuard(guardNames)],
  [DESTROY_PROVISIONER, /\bwhen\W{1,20}destroy/],
  [DESTROY_PROVISIONER, /\bprovisioner\b/, /\bwhen"?\s*[=:](?!\s*"?create\b)/],
  [DESTROY_ACTION, /(?<![\w.])(?:before|after)_destroy/],
  [
    DESTROY_ACTION,
    /\baction_trigger\b/,
    /^(?![^]*\bevents"?\s*[=:]\s*\[(?:\s*"?(?:before|after)_(?:create|update)"?\s*,?)+\s*\])/,
  ],
];

const OF_A_MODULE: readonly Rule[] = [
  [PROVIDER_SETTINGS, opensBlock("provider")],
  [REMOVED_BLOCK, opensBlock("removed")],
  [MOVED_BLOCK, opensBlock("moved")],
  [BACKEND, opensBlock("(?:backend|cloud)"), opensBlock("terraform")],
  [BACKEND, /\bbackend"?\s+"/],
  [ENCRYPTION, opensBlock("encryption"), /\b(?:terraform|key_provider)\b/],
  [REQUIRED_PROVIDERS, /required_providers/],
];

const MODULE_HEADER = opensBlock("module");
const TOP_LEVEL_HEADER = /\b(?:resource|data|module)[ \t]+["\w][^\n=]{0,200}\{/g;

const COMMENT_LINE = /^[ \t]*(?:#|\/\/).*/gm;
const NAMED_VALUE_HEADER = /^(?:variable|output)[ \t]+"[\w-]+"/gm;

/** Leaves out the words that set nothing. Without its zero bytes, a file saved as UTF-16 shows its words. */
function significant(text: string): string {
  return text.replaceAll("\0", "").replace(COMMENT_LINE, "").replace(NAMED_VALUE_HEADER, "");
}

/** The names that unreadable text might set. */
export function wordsIn(text: string): Set<string> {
  return new Set(text.replaceAll("\0", "").split(/[^\p{ID_Continue}-]+/u));
}

function matching(rules: readonly Rule[], text: string): string[] {
  return [...new Set(rules.filter(([, ...all]) => all.every((one) => one.test(text))).map(([what]) => what))];
}

function mightHoldAction(range: SourceRange): boolean {
  return matching(ofAResource([]), significant(textOf(range))).includes(DESTROY_ACTION);
}

/** What the whole text of a module holds that its call's arguments could change, or that is lost without the call. */
export function heldByModule(text: string, guardNames: readonly string[]): string | undefined {
  const ignored = [BACKEND, ENCRYPTION, REQUIRED_PROVIDERS];
  const inForce = significant(text).replace(/\bprevent_destroy\s*=\s*false(?=[ \t]*(?:[}#]|$))/gm, "");
  return matching([...ofAResource(guardNames), ...OF_A_MODULE], inForce).find((what) => !ignored.includes(what));
}

type LocalPart = Omit<UnreadablePart, "modulePath">;

/** A `module` block that was not read whole. Whether that matters depends on the module that it leads to. */
export type DoubtfulCall = Readonly<{
  name?: string;
  /** Whether the header is sound, so that only objects under that name are concerned. */
  isNameSure?: boolean;
  source?: string;
  cause: Diagnostic;
}>;

/** Collects the problems of one directory, and which of them a destroy cannot pass over. */
export class ConfigProblems extends Diagnostics {
  readonly unreadable: LocalPart[] = [];
  readonly doubtfulCalls: DoubtfulCall[] = [];
  readonly deferred: Diagnostic[] = [];

  /** Without the names of the providers' guards, any word might be one. */
  constructor(private readonly guardNames: readonly string[] = []) {
    super();
  }

  /** Reports an error that need not stop `init`. */
  defer(summary: string, detail: string, range?: SourceRange, code: Code = "invalid-configuration"): void {
    const error = problem(code, summary, detail, range);
    this.add(error);
    this.deferred.push(error);
  }

  /** The first error that `read` reports, if any, comes back beside its result. */
  attempt<T>(read: () => T): [T, Diagnostic | undefined] {
    const start = this.all.length;
    const result = read();
    return [result, this.all.length === start ? undefined : this.all.slice(start).find(isError)];
  }

  /** Any error that `read` reports makes the part unreadable. */
  vital<T>(mightHold: string, read: () => T, resource?: string): T {
    const [result, cause] = this.attempt(read);
    if (cause) this.unreadable.push({ mightHold, resource, cause });
    return result;
  }

  /** `resource` is the one whose block the text starts with, if it does. */
  suspect(range: SourceRange, cause: Diagnostic, resource?: string): void {
    const text = significant(textOf(range));
    const confined = (text.match(TOP_LEVEL_HEADER)?.length ?? 0) <= 1 ? resource : undefined;
    for (const mightHold of matching(ofAResource(this.guardNames), text))
      this.unreadable.push({ mightHold, resource: confined, cause });
    for (const mightHold of matching(OF_A_MODULE, text)) this.unreadable.push({ mightHold, cause });
    if (MODULE_HEADER.test(text)) this.suspectCalls(text, cause);
  }

  /** For text whose other protections were read. */
  suspectAction(range: SourceRange, cause: Diagnostic, resource: string): void {
    if (mightHoldAction(range)) this.unreadable.push({ mightHold: DESTROY_ACTION, resource, cause });
  }

  private suspectCalls(text: string, cause: Diagnostic): void {
    if (/\bproviders\b/.test(text)) this.unreadable.push({ mightHold: PASSED_PROVIDERS, cause });
    const headers = [...text.matchAll(/\bmodule[ \t]+"?([\w-]+)/g)];
    if (headers.length === 0) this.doubtfulCalls.push({ cause });
    for (const [index, header] of headers.entries()) {
      const inside = text.slice(header.index, headers[index + 1]?.index);
      const sources = [...inside.matchAll(/\bsource\s*=\s*"([^"\n$]+)"/g)].map(([, source]) => source);
      // A second source may belong to a call whose header is lost.
      const isNameSure = sources.length <= 1 && /^module[ \t]+"[a-z_][\w-]*"[ \t]*\{/i.test(inside);
      for (const source of sources.length > 0 ? sources : [undefined]) {
        this.doubtfulCalls.push({ name: header[1], isNameSure, source, cause });
      }
    }
  }
}
