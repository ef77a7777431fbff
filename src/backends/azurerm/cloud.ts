import { fail } from "../../base/diagnostic.js";
import { sendRequest, type HttpOptions, type HttpRequest } from "../../base/http/client.js";
import { describeUrl } from "../../base/http/url.js";
import { parseJson, textField, textsField } from "../../config/json.js";
import type { Settings } from "../settings.js";

export type Cloud = Readonly<{ login: string; manager: string; audience: string; storageSuffix: string }>;

const PUBLIC: Cloud = {
  login: "https://login.microsoftonline.com",
  manager: "https://management.azure.com",
  audience: "https://management.core.windows.net/",
  storageSuffix: "core.windows.net",
};

const GOVERNMENT: Cloud = {
  login: "https://login.microsoftonline.us",
  manager: "https://management.usgovcloudapi.net",
  audience: "https://management.core.usgovcloudapi.net/",
  storageSuffix: "core.usgovcloudapi.net",
};

const CHINA: Cloud = {
  login: "https://login.chinacloudapi.cn",
  manager: "https://management.chinacloudapi.cn",
  audience: "https://management.core.chinacloudapi.cn/",
  storageSuffix: "core.chinacloudapi.cn",
};

const CLOUDS = new Map<string, Cloud>([
  ...["public", "global", "canary"].map((name) => [name, PUBLIC] as const),
  ...["usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"].map((name) => [name, GOVERNMENT] as const),
  ["china", CHINA],
]);

export async function askJson(purpose: string, request: HttpRequest, http: HttpOptions): Promise<unknown> {
  const { status, body } = await sendRequest(request, http);
  const data = parseJson(body.toString());
  if (status === 200) return data;
  const code = textField(data, "error", "code") ?? "";
  return fail(
    "sign-in-failed",
    `Failed to ${purpose}`,
    `${describeUrl(request.url)} answered with ${`${status} ${code}`.trim()}.`,
  );
}

/** Needs the network only for a cloud that `metadata_host` describes. */
export async function cloudOf(settings: Settings, http: HttpOptions): Promise<Cloud> {
  settings.exclusive("environment", "metadata_host");
  const host = settings.string("metadata_host", "ARM_METADATA_HOST");
  if (!host) {
    const cloud = CLOUDS.get(settings.string("environment", "ARM_ENVIRONMENT") ?? "public");
    return cloud ?? settings.invalid("environment", "must be public, usgovernment or china");
  }
  const address = `https://${host}/metadata/endpoints?api-version=2023-11-01`;
  if (host.includes("/") || !URL.canParse(address)) settings.invalid("metadata_host", "must be a host name");
  const data = await askJson("read the cloud's endpoints", { method: "GET", url: new URL(address), headers: {} }, http);
  const login = textField(data, "authentication", "loginEndpoint");
  const [audience] = textsField(data, "authentication", "audiences");
  const manager = textField(data, "resourceManager");
  const storageSuffix = textField(data, "suffixes", "storage");
  if (login && audience && manager && storageSuffix) return { login, audience, manager, storageSuffix };
  return settings.invalid("metadata_host", "names a host that does not list the endpoints of an Azure cloud");
}
