// The environment variables that a provider reads, among those that are set.
import { providerType, type ProviderSource } from "../../addresses/provider.js";
import { isOfTheMachine, mayNameFile, namesPlace, roleOf } from "../../clouds/rules/settings.js";
import { cloudOf, CLOUDS } from "../../clouds/tables/registry.js";
import type { CallContext } from "../context.js";

/** `setting` is the one that it gives a default for. One that is `ofLibrary` is most likely not the provider's own. */
export type EnvironmentVariable = Readonly<{ name: string; setting?: string; ofLibrary?: boolean }>;

const squeezed = (name: string): string => name.toUpperCase().replaceAll("_", "");

const spellings = (setting: string): string[] => {
  const name = squeezed(setting.slice(setting.lastIndexOf(".") + 1));
  return [name, name.replace(/^USERNAME$/, "USER").replace(/^ADDRESS$/, "ADDR")];
};

/** The longest setting whose name ends the variable's, as `host` ends `PGHOST`. */
function settingOf(variable: string, settings: readonly string[]): string | undefined {
  const name = squeezed(variable);
  const fitting = settings.filter((setting) => spellings(setting).some((end) => name !== end && name.endsWith(end)));
  return fitting.sort((a, b) => b.length - a.length)[0];
}

/** A plain word, such as `VERSION`, is in every binary. */
function couldBeRead({ name, setting }: EnvironmentVariable, ownPrefix: string): boolean {
  if (!/^[A-Z][A-Z\d_]{4,}$/.test(name) || roleOf(setting ?? name) === "manner") return false;
  // A CI service may share its prefix with its provider.
  if (isOfTheMachine(name)) return name.startsWith(ownPrefix) && setting !== undefined;
  return name.includes("_") || setting !== undefined || name.endsWith("CONFIG");
}

/** Some providers build a name from a prefix and the setting's, so that only the prefix is in the binary. */
function prefixOf({ name, setting }: EnvironmentVariable): string | undefined {
  const end = setting && `_${setting.toUpperCase()}`;
  return end && name.endsWith(end) ? name.slice(0, 1 - end.length) : undefined;
}

/** A binary also names what its libraries read, such as the region of a cloud that it can sign in through. */
function isOfLibrary({ name, setting }: EnvironmentVariable, ownPrefix: string): boolean {
  if (setting !== undefined || name.startsWith(ownPrefix)) return false;
  const isOfCloud = CLOUDS.some(({ dimensions, inputs }) => dimensions && inputs?.environment.test(name));
  return isOfCloud || !(namesPlace(name) || mayNameFile(name));
}

/** `settings` are the paths of those that a variable can stand in for. */
export async function variablesRead(
  { env, catalog }: Pick<CallContext, "env" | "catalog">,
  source: ProviderSource,
  settings: readonly string[],
): Promise<EnvironmentVariable[]> {
  const known = cloudOf(source)?.inputs?.environment;
  const names = Object.keys(env).filter((name) => env[name] && (known?.test(name) ?? true));
  const set = names.sort().map((name) => ({ name, setting: settingOf(name, settings) }));
  if (known) return set;

  const ownPrefix = `${providerType(source).toUpperCase().replaceAll("-", "_")}_`;
  const candidates = set.filter((variable) => couldBeRead(variable, ownPrefix));
  const inBinary = candidates.length > 0 ? await catalog.variableNames(source) : undefined;
  const read = candidates.filter((variable) => {
    const { name, setting } = variable;
    const isOwn = name.startsWith(ownPrefix);
    if (inBinary === undefined) return isOwn || setting !== undefined;
    const prefix = prefixOf(variable);
    return (
      inBinary.includes(name) || (prefix !== undefined && (prefix === ownPrefix || inBinary.includes(`\n${prefix}\n`)))
    );
  });
  return read.map((variable) => ({ ...variable, ofLibrary: isOfLibrary(variable, ownPrefix) }));
}
