import { posix } from "node:path";
import type { Tls } from "../../base/http/tls.js";
import { parseUrl } from "../../base/http/url.js";
import { namesIn } from "../../config/files.js";
import { textField, textsField } from "../../config/json.js";
import { NUMBER, STRING } from "../../values/types.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile } from "../remote.js";
import { settingsSchema, type Settings } from "../settings.js";
import { bytesIn, exchangeJson, keyHttpOptions } from "./service.js";
import type { KeyProvider } from "./table.js";

/** As in OpenBao's own client, each variable may also have Vault's name. */
const variables = (name: string): [string, string] => [`BAO_${name}`, `VAULT_${name}`];

function tlsOf(settings: Settings, context: BackendContext): Tls {
  const text = (name: string): string | undefined => settings.string(`BAO_${name}`, ...variables(name));
  const file = (name: string, path = text(name)): Buffer | undefined =>
    path ? readNamedFile(context, `BAO_${name}`, path) : undefined;
  const folder = text("CAPATH");
  const inFolder = folder
    ? namesIn(pathIn(context, folder)).flatMap((name) => file("CAPATH", posix.join(folder, name)) ?? [])
    : undefined;
  return {
    ca: file("CACERT") ?? text("CACERT_BYTES") ?? inFolder,
    cert: file("CLIENT_CERT"),
    key: file("CLIENT_KEY"),
    servername: text("TLS_SERVER_NAME"),
    rejectUnauthorized: !settings.boolean("BAO_SKIP_VERIFY", ...variables("SKIP_VERIFY")),
  };
}

export const provider: KeyProvider = {
  schema: settingsSchema({
    key_name: STRING,
    key_length: NUMBER,
    transit_engine_path: STRING,
    associated_data: STRING,
    address: STRING,
    token: STRING,
  }),

  open(settings: Settings, context, calls) {
    const name = encodeURIComponent(settings.required("key_name"));
    const length = settings.wholeNumber("key_length") || 32;
    if (![16, 32, 64].includes(length)) settings.invalid("key_length", "must be 16, 32 or 64");
    const server = parseUrl(
      settings.string("address", ...variables("AGENT_ADDR"), ...variables("ADDR")) ?? "https://127.0.0.1:8200",
    );
    if (!server || !/^https?:$/.test(server.protocol)) settings.invalid("address", "must be an HTTP URL");
    const engine = posix.join(server.pathname, "v1", settings.string("transit_engine_path") ?? "transit");
    const token = calls.secret(settings.string("token", ...variables("TOKEN"))?.trim());
    const namespace = settings.string("BAO_NAMESPACE", ...variables("NAMESPACE"));
    const headers = {
      "x-vault-request": "true",
      ...(token && { "x-vault-token": token }),
      ...(namespace && { "x-vault-namespace": namespace }),
    };
    const http = keyHttpOptions(context, tlsOf(settings, context));
    const ask = (action: string, data: object): Promise<unknown> =>
      exchangeJson(
        { method: "PUT", url: new URL(posix.join(engine, action, name), server), headers, data },
        http,
        (refusal) => textsField(refusal, "errors").join(" "),
      );
    return {
      async generate() {
        const extra = { associated_data: settings.string("associated_data") };
        const answer = await ask("datakey/plaintext", { bits: length * 8, ...extra });
        const ciphertext = Buffer.from(textField(answer, "data", "ciphertext") ?? "").toString("base64");
        if (!ciphertext) throw new Error("the answer has no key");
        return { key: bytesIn(answer, "data", "plaintext"), stored: { ciphertext, ...extra } };
      },
      async recover(stored) {
        const data = {
          ciphertext: bytesIn(stored, "ciphertext").toString(),
          associated_data: textField(stored, "associated_data"),
        };
        return bytesIn(await ask("decrypt", data), "data", "plaintext");
      },
    };
  },
};
