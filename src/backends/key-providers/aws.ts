import { entriesField } from "../../config/json.js";
import { mapType, STRING } from "../../values/types.js";
import { SIGN_IN_SETTINGS } from "../s3/schema.js";
import { SignIn } from "../s3/sign-in.js";
import { settingsSchema, type Settings } from "../settings.js";
import { bytesIn } from "./service.js";
import type { KeyProvider } from "./table.js";

export const provider: KeyProvider = {
  schema: settingsSchema({
    kms_key_id: STRING,
    key_spec: STRING,
    encryption_context: mapType(STRING),
    ...SIGN_IN_SETTINGS,
    endpoints: { nesting: "list", block: settingsSchema({ iam: STRING, sts: STRING }), minItems: 0, maxItems: 1 },
  }),
  async open(settings: Settings, context, calls) {
    const [KeyId, KeySpec] = [settings.required("kms_key_id"), settings.required("key_spec")];
    if (KeySpec !== "AES_128" && KeySpec !== "AES_256") settings.invalid("key_spec", "must be AES_128 or AES_256");
    const signIn = new SignIn(settings, context, calls);
    const { KMS } = await import("@aws-sdk/client-kms");
    const kms = new KMS({ ...(await signIn.options("kms")), credentials: signIn.credentials });
    const contextOf = (entries: readonly (readonly [string, unknown])[]): Record<string, string> | undefined =>
      entries.length > 0 ? Object.fromEntries(entries.map(([name, value]) => [name, String(value)])) : undefined;
    return {
      async generate() {
        const EncryptionContext = contextOf([...settings.stringMap("encryption_context")]);
        const { Plaintext, CiphertextBlob } = await kms.generateDataKey({ KeyId, KeySpec, EncryptionContext });
        if (!Plaintext || !CiphertextBlob?.length) throw new Error("the answer has no key");
        const stored = {
          ciphertext_blob: Buffer.from(CiphertextBlob).toString("base64"),
          encryption_context: EncryptionContext,
        };
        return { key: Buffer.from(Plaintext), stored };
      },
      async recover(stored) {
        const EncryptionContext = contextOf(entriesField(stored, "encryption_context"));
        const { Plaintext = [] } = await kms.decrypt({
          KeyId,
          CiphertextBlob: bytesIn(stored, "ciphertext_blob"),
          EncryptionContext,
        });
        return Buffer.from(Plaintext);
      },
    };
  },
};
