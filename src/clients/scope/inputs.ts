// The inputs that can say where a provider acts: its settings, the environment variables that it reads, and the files
// that those name.
import type { ProviderSource } from "../../addresses/provider.js";
import { groupBy } from "../../base/maps.js";
import { mayNameFile, namesPlace, roleOf, type InputRole } from "../../clouds/rules/settings.js";
import type { ConnectionFile } from "../../clouds/scope-inputs.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import { deepMarks } from "../../values/marks.js";
import type { BlockSchema } from "../../values/schema.js";
import type { Value } from "../../values/value.js";
import type { CallContext } from "../context.js";
import { fileText, homeOf, settingTexts, type Machine, type SettingText } from "./settings.js";
import { variablesRead } from "./variables.js";

/** Where an input comes from, for messages. `isFile` says that the text of the file which it names is what counts. */
export type Origin = Readonly<{ kind: "setting" | "variable" | "connection"; name: string; isFile?: boolean }>;

export type Input = Readonly<{ text: string; mayBeSecret: boolean; origins: readonly Origin[] }>;

export type ProviderInputs = Readonly<{
  /** By name. A variable has that of the setting which it stands in for, so a value may move between the two. */
  places: ReadonlyMap<string, Input>;
  /** All of them as one text, if there are any. */
  credentials?: string;
}>;

type Part = Readonly<{ name: string; role: InputRole; text: string; mayBeSecret: boolean; origin: Origin }>;

/** The password in a URL, or in a connection string. */
const PASSWORD = /(?<=\/\/[^/:@\s]*:)[^/@\s]+(?=@)|(?<=\b(?:password|pwd)=)[^;&\s]+/gi;

/** A URL with a query, a path or a user may hold a token. */
const PLAIN_ADDRESS = /^(?:[a-z+]+:\/\/)?[\w.:[\]-]*\/?$/i;

function* partsOf(machine: Machine, name: string, given: SettingText, origin: Origin): Generator<Part> {
  const role = roleOf(name, given.isSensitive);
  if (role === "manner") return;
  // A file counts by its text, since its path differs between machines.
  const content = mayNameFile(name) ? fileText(machine, given.text) : undefined;
  if (content !== undefined) {
    yield { name, role, text: content, mayBeSecret: true, origin: { ...origin, isFile: true } };
    return;
  }
  for (const text of given.text.match(PASSWORD) ?? [])
    yield { name, role: "credential", text, mayBeSecret: true, origin };
  const home = `${homeOf(machine.env)}/`;
  const text = given.text.replace(PASSWORD, "");
  const isPlain = /^(?:true|false)$/.test(text) || (namesPlace(name) && PLAIN_ADDRESS.test(text));
  const mayBeSecret = given.isSensitive || given.isMarked || !isPlain;
  yield { name, role, text: text.startsWith(home) ? `~/${text.slice(home.length)}` : text, mayBeSecret, origin };
}

function* connectionParts(machine: Machine, file: ConnectionFile, settings: Value): Generator<Part> {
  const paths = file.paths(settings, machine.env);
  if (paths.length === 0) return;
  const texts = paths.flatMap((path) => fileText(machine, path) ?? []);
  const { endpoint = "", authority = "", credentials } = file.read(texts, settings, machine.env) ?? {};
  const { name } = file;
  const origin = { kind: "connection", name } as const;
  yield { name, role: "place", text: `${endpoint} ${authority}`, mayBeSecret: deepMarks(settings) !== 0, origin };
  if (credentials) yield { name, role: "credential", text: credentials, mayBeSecret: true, origin };
}

/** The top-level settings, and those beside the endpoint where that lies in a block. */
function settingsWithDefaults(source: ProviderSource, schema: BlockSchema): string[] {
  const nested = (cloudOf(source)?.endpoints ?? []).flatMap((path) => {
    const [name = "", inner] = path.split(".");
    const block = inner && (schema.blocks.get(name) ?? schema.attributes.get(name)?.nested)?.block;
    return block ? [...block.attributes.keys()].map((setting) => `${name}.${setting}`) : [];
  });
  return [...schema.attributes.keys(), ...nested];
}

export async function readInputs(
  context: Pick<CallContext, "dir" | "env" | "catalog">,
  source: ProviderSource,
  schema: BlockSchema,
  settings: Value,
): Promise<ProviderInputs> {
  const table = cloudOf(source)?.inputs;
  const file = table?.connectionFile;
  const parts = file ? [...connectionParts(context, file, settings)] : [];
  const written = settingTexts(settings, schema);
  for (const [name, texts] of written) {
    if (file?.selectedBy.test(name)) continue;
    for (const text of texts) parts.push(...partsOf(context, name, text, { kind: "setting", name }));
  }
  for (const path of table?.files ?? []) {
    const text = fileText(context, path);
    const origin = { kind: "connection", name: path } as const;
    if (text) parts.push({ name: path, role: "credential", text, mayBeSecret: true, origin });
  }
  const variables = await variablesRead(context, source, settingsWithDefaults(source, schema));
  for (const { name, setting, ofLibrary } of variables) {
    const isOverridden = setting !== undefined && written.has(setting);
    if (file?.selectedBy.test(name) || (isOverridden && table)) continue;
    const isSensitive = Boolean(setting && schema.attributes.get(setting)?.sensitive);
    const given = { text: context.env[name] ?? "", isSensitive, isMarked: false };
    const own = [...partsOf(context, setting ?? name, given, { kind: "variable", name })];
    // These seldom decide the place, so a change in one counts only as that of a credential does.
    parts.push(...(isOverridden || ofLibrary ? own.map((part) => ({ ...part, role: "credential" }) as const) : own));
  }
  return joined(parts);
}

function joined(parts: readonly Part[]): ProviderInputs {
  const ofPlaces = parts.filter(({ role }) => role === "place");
  const places = [...groupBy(ofPlaces, ({ name }) => name)].map(([name, all]): [string, Input] => [
    name,
    {
      text: JSON.stringify([...new Set(all.map(({ text }) => text))]),
      mayBeSecret: all.some(({ mayBeSecret }) => mayBeSecret),
      origins: all.map(({ origin }) => origin),
    },
  ]);
  const credentials = parts.flatMap(({ role, name, text }) =>
    role === "credential" ? JSON.stringify([name, text]) : [],
  );
  return { places: new Map(places), credentials: credentials.sort().join() || undefined };
}

export function samePlaces(a: ProviderInputs, b: ProviderInputs): boolean {
  const all = new Set([...a.places.keys(), ...b.places.keys()]);
  return [...all].every((name) => a.places.get(name)?.text === b.places.get(name)?.text);
}
