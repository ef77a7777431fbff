import { randomBytes } from "node:crypto";
import { parseUrl } from "../../base/http/url.js";
import { textField } from "../../config/json.js";
import { BOOL, NUMBER, STRING } from "../../values/types.js";
import { cloudOf } from "../azurerm/cloud.js";
import { SIGN_IN_SETTINGS, SignIn } from "../azurerm/sign-in.js";
import { settingsSchema, type Settings } from "../settings.js";
import { bytesIn, exchangeJson, keyHttpOptions, keyLengthOf } from "./service.js";
import type { KeyProvider } from "./table.js";

/** Each as Key Vault names it, in base64 for URLs, and as it is stored, in plain base64. */
const PARTS = Object.entries({
  value: "ciphertext",
  iv: "iv",
  tag: "authentication_tag",
  aad: "additional_authenticated_data",
});

function respelled(
  data: unknown,
  names: readonly (readonly [string, string])[],
  encoding: BufferEncoding,
): Record<string, string> {
  return Object.fromEntries(
    names.filter(([from]) => textField(data, from)).map(([from, to]) => [to, bytesIn(data, from).toString(encoding)]),
  );
}

function algorithmOf(settings: Settings): string {
  if (!settings.boolean("symmetric")) return "RSA-OAEP-256";
  const size = settings.wholeNumber("symmetric_key_size") ?? 0;
  return [128, 192, 256].includes(size)
    ? `A${size}GCM`
    : settings.invalid("symmetric_key_size", "must be 128, 192 or 256");
}

export const provider: KeyProvider = {
  schema: settingsSchema({
    vault_uri: STRING,
    vault_key_name: STRING,
    key_length: NUMBER,
    symmetric: BOOL,
    symmetric_key_size: NUMBER,
    ...SIGN_IN_SETTINGS,
  }),

  async open(settings: Settings, context, calls) {
    const vault = parseUrl(settings.required("vault_uri"));
    if (vault?.protocol !== "https:") settings.invalid("vault_uri", "must be an HTTPS URL");
    const name = settings.required("vault_key_name");
    if (!/^[a-z\d-]{1,127}$/i.test(name)) settings.invalid("vault_key_name", "takes only letters, digits and hyphens");
    const [length, algo] = [keyLengthOf(settings), algorithmOf(settings)];
    const http = keyHttpOptions(context);
    const credential = await new SignIn(settings, context, calls, await cloudOf(settings, http), http).credential();
    // The token is for the domain that the vault is in, so no other host can be given one for Key Vault.
    const scope = `https://${vault.hostname.replace(/^[^.]*\./, "")}/.default`;
    async function ask(path: string, data: object): Promise<unknown> {
      const headers = { authorization: `Bearer ${calls.secret((await credential.getToken(scope))?.token)}` };
      return exchangeJson(
        { method: "POST", url: new URL(`/keys/${name}/${path}?api-version=7.4`, vault), headers, data },
        http,
      );
    }
    return {
      async generate() {
        const key = randomBytes(length);
        const answer = await ask("encrypt", { alg: algo, value: calls.secret(key.toString("base64url")) });
        const version = textField(answer, "kid")?.split("/")[5];
        if (!version || !textField(answer, "value")) throw new Error("the answer has no key");
        return { key, stored: { ...respelled(answer, PARTS, "base64"), key_version: version, algo } };
      },
      async recover(stored) {
        const parts = respelled(
          stored,
          PARTS.map(([theirs, ours]) => [ours, theirs]),
          "base64url",
        );
        const version = encodeURIComponent(textField(stored, "key_version") ?? "");
        return bytesIn(
          await ask(version ? `${version}/decrypt` : "decrypt", { alg: textField(stored, "algo") || algo, ...parts }),
          "value",
        );
      },
    };
  },
};
