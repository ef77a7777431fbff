import { createHash, randomUUID } from "node:crypto";
import { STRING } from "../../values/types.js";
import { stringValue } from "../../values/value.js";
import { fromBase64, integerAt, number, text, textAt, textFunction, type FunctionTable } from "./arguments.js";
import { readFileBytes } from "./files.js";
import { refusal, type LanguageFunction } from "./function.js";
import { bcryptLibrary } from "./libraries.js";
import { rsaDecrypt } from "./rsa.js";

const HASHES = [
  ["md5", "md5", "hex"],
  ["sha1", "sha1", "hex"],
  ["sha256", "sha256", "hex"],
  ["sha512", "sha512", "hex"],
  ["base64sha256", "sha256", "base64"],
  ["base64sha512", "sha512", "base64"],
] as const;

const hashFunctions = HASHES.flatMap(([name, algorithm, form]): [string, LanguageFunction][] => {
  const hash = (data: string | Buffer): string => createHash(algorithm).update(data).digest(form);
  return [
    [name, textFunction(["str"], hash)],
    [`file${name}`, textFunction(["path"], (path, _, context) => hash(readFileBytes(path, context)))],
  ];
});

/** The standard namespaces differ in this one digit. */
const NAMESPACES = new Map(Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }));
const UUID = /^[\da-f]{32}$|^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const formatUuid = (bytes: Buffer): string =>
  bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

function nameBasedUuid(namespace: string, name: string): string {
  const standard = NAMESPACES.get(namespace);
  const id =
    standard === undefined
      ? namespace.replace(/^urn:uuid:(.{36})$|^\{(.{36})\}$/i, "$1$2")
      : `6ba7b81${standard}-9dad-11d1-80b4-00c04fd430c8`;
  if (!UUID.test(id)) throw refusal('the namespace must be "dns", "url", "oid", "x500" or a UUID', 0);
  const digest = createHash("sha1").update(id.replaceAll("-", ""), "hex").update(name).digest();
  digest[6] = (digest.readUInt8(6) & 0x0f) | 0x50;
  digest[8] = (digest.readUInt8(8) & 0x3f) | 0x80;
  return formatUuid(digest);
}

export const CRYPTO_FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(hashFunctions),
  uuid: { parameters: [], returns: STRING, impure: true, call: () => stringValue(randomUUID()) },
  uuidv5: textFunction(["namespace", "name"], nameBasedUuid),
  rsadecrypt: textFunction(["ciphertext", "privatekey"], (sealed, key) =>
    rsaDecrypt(fromBase64(sealed), key).toString(),
  ),
  bcrypt: {
    parameters: [text("str")],
    variadic: number("cost"),
    returns: STRING,
    impure: true,
    call(args) {
      const password = textAt(args, 0);
      const cost = args.length > 1 ? integerAt(args, 1) : 0;
      if (args.length > 2) throw refusal("there can be only one cost", 2);
      if (cost > 31) throw refusal("the cost can be at most 31", 1);
      if (Buffer.byteLength(password) > 72) throw refusal("bcrypt takes at most 72 bytes", 0);
      const { genSaltSync, hashSync } = bcryptLibrary();
      // The stock engines take 10 for a cost that is too low, and label the hash 2a.
      const salt = genSaltSync(cost < 4 ? 10 : cost).replace(/^\$2b/, "$$2a");
      return stringValue(hashSync(password, salt));
    },
  },
};
