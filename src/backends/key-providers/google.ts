import { randomBytes } from "node:crypto";
import { listType, NUMBER, STRING } from "../../values/types.js";
import { requestHeaders } from "../gcs/sign-in.js";
import { Settings, settingsSchema } from "../settings.js";
import { bytesIn, exchangeJson, keyHttpOptions, keyLengthOf } from "./service.js";
import type { KeyProvider } from "./table.js";

const SCOPE = "https://www.googleapis.com/auth/cloudkms";

export const provider: KeyProvider = {
  schema: settingsSchema({
    kms_encryption_key: STRING,
    key_length: NUMBER,
    additional_authenticated_data: STRING,
    credentials: STRING,
    access_token: STRING,
    impersonate_service_account: STRING,
    impersonate_service_account_delegates: listType(STRING),
  }),

  open(settings, context, calls) {
    const name = settings.required("kms_encryption_key").split("/").map(encodeURIComponent).join("/");
    const length = keyLengthOf(settings);
    const additionalAuthenticatedData = settings.string("additional_authenticated_data");
    const http = keyHttpOptions(context);
    // That variable is for the backend alone.
    const account = new Settings(
      "gcp_kms",
      settings.value,
      { ...context.env, GOOGLE_BACKEND_CREDENTIALS: undefined },
      "key provider",
    );
    async function ask(action: string, field: string, bytes: Buffer): Promise<unknown> {
      const headers = await requestHeaders(account, context, calls, SCOPE);
      const data = { [field]: calls.secret(bytes.toString("base64")), additionalAuthenticatedData };
      return exchangeJson(
        { method: "POST", url: new URL(`https://cloudkms.googleapis.com/v1/${name}:${action}`), headers, data },
        http,
      );
    }
    return {
      async generate() {
        const key = randomBytes(length);
        const ciphertext = bytesIn(await ask("encrypt", "plaintext", key), "ciphertext").toString("base64");
        return { key, stored: { ciphertext } };
      },
      recover: async (stored) =>
        bytesIn(await ask("decrypt", "ciphertext", bytesIn(stored, "ciphertext")), "plaintext"),
    };
  },
};
