// What a provider's setting, or an environment variable, can decide. Where the name does not tell, it says where.
import {
  AUTHORITY,
  CREDENTIAL,
  CREDENTIAL_SOURCE,
  MANNER,
  NAMES_FILE,
  NOT_NEEDED,
  OF_THE_MACHINE,
  PLACE,
} from "../tables/setting-names.js";

/**
 * - `place`: where the provider acts.
 * - `credential`: a secret that it signs in with, which may change while the place stays.
 * - `manner`: how it works there.
 */
export type InputRole = "place" | "credential" | "manner";

/** Whether a read or a delete can do without this top-level setting. */
export function isUnneeded(setting: string): boolean {
  return NOT_NEEDED.test(setting) && !PLACE.test(setting);
}

export function namesPlace(name: string): boolean {
  return PLACE.test(name.toLowerCase());
}

/** `isSensitive` is what the provider's schema says of it. */
export function roleOf(given: string, isSensitive = false): InputRole {
  const name = given.toLowerCase();
  if (CREDENTIAL_SOURCE.test(name)) return "credential";
  if (MANNER.test(name) && !name.startsWith("endpoints.")) return "manner";
  if (PLACE.test(name)) return "place";
  if (NOT_NEEDED.test(name)) return "manner";
  return isSensitive || CREDENTIAL.test(name) ? "credential" : "place";
}

/** Whether it may give the CA certificate that a server is known by, or the path of that. */
export function namesAuthority(name: string): boolean {
  return AUTHORITY.test(name.toLowerCase()) || roleOf(name) === "place";
}

export function mayNameFile(name: string): boolean {
  return NAMES_FILE.test(name.toLowerCase());
}

export function isOfTheMachine(variable: string): boolean {
  return OF_THE_MACHINE.test(variable);
}
