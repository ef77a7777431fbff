// The module registry protocol.
import { fail } from "../../base/diagnostic.js";
import type { HttpResponse } from "../../base/http/client.js";
import { fieldOf, listField, parseJson, textField } from "../../config/json.js";
import type { RegistrySource } from "../../config/sources/module-source.js";
import { newestSatisfying, parseConstraints } from "../../config/sources/version.js";
import { invalidAnswer, linkIn, type Services } from "../services.js";
import { redirectedSource, type PackageLocation } from "./fetch.js";

export type ModuleRelease = Readonly<{ version: string; location: PackageLocation }>;

async function locationIn(answer: HttpResponse, host: string, services: Services): Promise<PackageLocation> {
  const data = parseJson(answer.body.toString());
  const usesToken = fieldOf(data, "use_registry_credentials");
  if (typeof usesToken !== "boolean") {
    const location = textField(data, "location") || answer.headers["x-terraform-get"]?.toString();
    return redirectedSource(location ?? "", answer.url);
  }
  const url = linkIn(data, "location", answer.url);
  const authorization = usesToken ? await services.authorization(host) : undefined;
  if (authorization && url.protocol !== "https:" && url.origin !== answer.url.origin)
    invalidAnswer(answer.url, "gives an address that is not HTTPS, so the token cannot be sent there");
  return { kind: "archive", url, authorization };
}

/** The newest release that meets the constraint, and where its package is. */
export async function findRelease(
  { host, id }: RegistrySource,
  constraint: string,
  services: Services,
): Promise<ModuleRelease> {
  const base = await services.discover(host, "modules.v1");
  const listing = await services.getJson(new URL(`${id}/versions`, base), host);
  const [module] = listField(listing?.data, "modules");
  const versions = listField(module, "versions").flatMap((entry) => textField(entry, "version") ?? []);
  if (versions.length === 0) fail("install-failed", "Module not found", `The registry at ${host} has no module ${id}.`);
  const version = newestSatisfying(versions, parseConstraints(constraint) ?? [], "module");
  if (!version) {
    const newest = newestSatisfying(versions, [], "module") ?? versions.at(-1);
    const wanted = constraint ? `meets "${constraint}"` : "is a full release";
    fail(
      "install-failed",
      "Unresolvable module version constraint",
      `No version of ${id} at ${host} ${wanted}. The newest is ${newest}.`,
    );
  }
  const answer =
    (await services.get(new URL(`${id}/${version}/download`, base), host)) ??
    fail(
      "install-failed",
      "Module not found",
      `The registry at ${host} lists ${id} ${version}, but has no download for it.`,
    );
  return { version: version.replace(/^v/, ""), location: await locationIn(answer, host, services) };
}
