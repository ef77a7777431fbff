import { OPENTOFU_REGISTRY } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import type { Environment } from "../config/files.js";
import { fieldOf, isRecord, parseJson, textField } from "../config/json.js";
import { parseProviderSource } from "../config/sources/provider-source.js";
import type { AttachedProvider } from "../providers/locator.js";

/** The providers that are running already, as a provider's own tests or a debugger announce them. */
export function attachedProviders(env: Environment): AttachedProvider[] {
  if (!env.TF_REATTACH_PROVIDERS) return [];
  const refuse = (why: string): never => fail("invalid-cli-config", "Invalid TF_REATTACH_PROVIDERS", why);
  const data = parseJson(env.TF_REATTACH_PROVIDERS);
  if (!isRecord(data)) return refuse("It must be a JSON object with an entry for each provider.");
  return Object.entries(data).map(([name, entry]) => {
    const source = parseProviderSource(name, OPENTOFU_REGISTRY) ?? refuse(`"${name}" is not a provider's address.`);
    const network = textField(entry, "Addr", "Network");
    const address = textField(entry, "Addr", "String");
    if ((network !== "unix" && network !== "tcp") || !address) return refuse(`"${name}" needs a unix or tcp "Addr".`);
    const protocol = fieldOf(entry, "ProtocolVersion") || 5;
    if (protocol !== 5 && protocol !== 6) return refuse(`"${name}" must have the "ProtocolVersion" 5 or 6.`);
    return { kind: "attached", source, protocol, network, address };
  });
}
