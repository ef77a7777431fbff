import { existsSync } from "node:fs";
import type { AuthClient, GoogleAuth, JWTInput } from "google-auth-library";
import { isRecord, parseJson } from "../../config/json.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile, type Calls } from "../remote.js";
import type { Settings } from "../settings.js";

export const PUBLIC_UNIVERSE = "googleapis.com";

const PLATFORM_SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const STORAGE_SCOPE = "https://www.googleapis.com/auth/devstorage.read_write";

/** For the settings that hold either a text or the path of a file with that text. */
export function textOrFile(context: BackendContext, setting: string, given: string): string {
  return existsSync(pathIn(context, given)) ? readNamedFile(context, setting, given).toString() : given;
}

function keyOf(settings: Settings, context: BackendContext): JWTInput | undefined {
  const variables = ["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"];
  const given = settings.string("credentials", ...variables);
  if (!given) return undefined;
  const key = parseJson(textOrFile(context, "credentials", given));
  return isRecord(key) ? key : settings.invalid("credentials", "is neither JSON nor the path of a JSON file");
}

/** An access token, then a key, then the SDK's default credentials; any of them may act as a service account. */
export async function signIn(
  settings: Settings,
  context: BackendContext,
  calls: Calls,
  universeDomain: string,
  scope = STORAGE_SCOPE,
): Promise<GoogleAuth | AuthClient> {
  const { GoogleAuth, Impersonated, JWT, OAuth2Client } = await import("google-auth-library");
  const token = calls.secret(settings.string("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN")?.trim());
  const source = token
    ? new OAuth2Client({ credentials: { access_token: token }, universeDomain })
    : new GoogleAuth({
        credentials: keyOf(settings, context),
        scopes: [PLATFORM_SCOPE],
        // A bucket needs none, and without one the SDK would run gcloud and ask the metadata server for it.
        projectId: "-",
        clientOptions: { universeDomain },
      });
  const variables = ["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];
  const targetPrincipal = settings.string("impersonate_service_account", ...variables);
  if (!targetPrincipal) return source;
  const delegates = settings
    .strings("impersonate_service_account_delegates")
    .map((name) => (name.includes("/") ? name : `projects/-/serviceAccounts/${name}`));
  const sourceClient = source instanceof GoogleAuth ? await source.getClient() : source;
  // The SDK would exchange the key at the public universe's address.
  if (sourceClient instanceof JWT && universeDomain !== PUBLIC_UNIVERSE) {
    settings.invalid("impersonate_service_account", 'is not supported by rewild with both a key and "universe_domain"');
  }
  return new Impersonated({ sourceClient, targetPrincipal, delegates, targetScopes: [scope], universeDomain });
}

/** For a request that is sent without the SDK. Beside the token, they may name the project whose quota it uses. */
export async function requestHeaders(
  settings: Settings,
  context: BackendContext,
  calls: Calls,
  scope: string,
): Promise<Record<string, string>> {
  const client = await signIn(settings, context, calls, PUBLIC_UNIVERSE, scope);
  const headers = await client.getRequestHeaders();
  calls.secret(headers.Authorization?.replace(/^Bearer /, ""));
  return headers;
}
