import { fail } from "../base/diagnostic.js";
import { orThrow, rethrow } from "../base/errors.js";
import { append } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import type { Expression } from "../hcl/ast.js";
import type { Attribute, Block, Body, BodySchema, Content } from "../hcl/body.js";
import { mergeBodies } from "../hcl/merge.js";
import { parseFile } from "../hcl/parse.js";
import { asTraversal, pathOf } from "../hcl/static.js";
import type { Scope } from "../lang/context.js";
import { decodeBody } from "../lang/decode.js";
import { evaluate } from "../lang/evaluate.js";
import { withoutLiterals } from "../secrets/source-text.js";
import { ConversionError, convert } from "../values/convert.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unmarkDeep } from "../values/marks.js";
import { nameOfStep } from "../values/path.js";
import { BOOL, listType, NUMBER, STRING, type Type } from "../values/types.js";
import { isTrue, itemsIn, textIn, type Value } from "../values/value.js";
import {
  AES_KEY_LENGTHS,
  Cipher,
  HASH_FUNCTIONS,
  MAX_ITERATIONS,
  MAX_KEY_LENGTH,
  NO_ENCRYPTION,
  PassphraseKey,
  type Key,
  type Method,
} from "./cipher.js";
import { externalTransform, type Transform } from "./external-program.js";
import { ServiceKey, type KeyProviders } from "./service-key.js";

const ALIAS = "encrypted_metadata_alias";
const LEAST_PASSPHRASE_BYTES = 16;
const LEAST_ITERATIONS = 200_000;

const TOP_LEVEL: BodySchema = {
  blocks: {
    key_provider: ["type", "name"],
    method: ["type", "name"],
    state: [],
    plan: [],
    remote_state_data_sources: [],
  },
};
const REMOTE: BodySchema = { blocks: { default: [], remote_state_data_source: ["name"] } };
const TARGET: BodySchema = { attributes: ["method"], blocks: { fallback: [] } };
const ENFORCEABLE_TARGET: BodySchema = { ...TARGET, attributes: ["method", "enforced"] };
const PBKDF2: BodySchema = {
  attributes: ["passphrase", "chain", "key_length", "iterations", "hash_function", "salt_length", ALIAS],
};

function invalid(detail: string, range: SourceRange | undefined): never {
  fail("encryption-failed", "Invalid encryption configuration", detail, range);
}

const contentOf = (body: Body, schema: BodySchema): Content => orThrow((found) => body.content(schema, found));

function withoutSecrets<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    return rethrow(error, withoutLiterals);
  }
}

/** The `encryption` block with `TF_ENCRYPTION` laid over it. A part is checked when it is first needed. */
export class Encryption {
  /** By type and labels, such as `method.aes_gcm.main`: the configuration's block, then the environment's. */
  private readonly blocks = new Map<string, Block[]>();
  private readonly keys = new Map<string, Key | "pending">();

  constructor(
    body: Body | undefined,
    fromEnvironment: string | undefined,
    private readonly scope: Scope,
    private readonly providers: KeyProviders,
  ) {
    withoutSecrets(() => {
      if (body) this.declare(body);
      if (!fromEnvironment?.trim()) return;
      const name = fromEnvironment.trimStart().startsWith("{") ? "TF_ENCRYPTION.json" : "TF_ENCRYPTION";
      this.declare(orThrow((found) => parseFile({ name, text: fromEnvironment }, found)).body);
    });
  }

  state(): Cipher {
    return this.cipher("state", ENFORCEABLE_TARGET) ?? NO_ENCRYPTION;
  }

  plan(): Cipher | undefined {
    return this.cipher("plan", ENFORCEABLE_TARGET);
  }

  /** For the data source at this address. `module.a.data.terraform_remote_state.b[0]` is configured as `a.b[0]`. */
  remoteState(address = ""): Cipher {
    const name = address.replace("data.terraform_remote_state.", "").replace(/^module\./, "");
    return this.cipher(`remote_state_data_source.${name}`, TARGET) ?? this.cipher("default", TARGET) ?? NO_ENCRYPTION;
  }

  private declare(body: Body): void {
    const seen = new Set<string>();
    const blocks = contentOf(body, TOP_LEVEL).blocks.flatMap((block) =>
      block.type === "remote_state_data_sources" ? contentOf(block.body, REMOTE).blocks : [block],
    );
    for (const block of blocks) {
      const name = [block.type, ...block.labels].join(".");
      if (seen.has(name)) invalid(`${name} is declared twice.`, block.range);
      seen.add(name);
      append(this.blocks, name, block);
    }
  }

  private cipher(name: string, schema: BodySchema): Cipher | undefined {
    const blocks = this.blocks.get(name);
    if (!blocks) return undefined;
    return withoutSecrets(() => {
      let layers = blocks.map(({ body }) => contentOf(body, schema));
      const enforced = layers.some(({ attributes }) => isTrue(this.value(attributes.get("enforced"), BOOL)));
      const methods: Method[] = [];
      while (layers.length > 0) {
        const written = layers.map(({ attributes }) => attributes.get("method")).findLast(Boolean);
        if (!written) invalid(`The ${name} block, or a fallback in it, names no method.`, blocks[0]?.range);
        const method = this.method(written.expression);
        if (enforced && method.kind === "unencrypted") {
          invalid(`Encryption of the ${name} is enforced, so no method may be "unencrypted".`, written.range);
        }
        methods.push(method);
        const [fallback, second] = layers.findLast((layer) => layer.blocks.length > 0)?.blocks ?? [];
        if (second) invalid("Only one fallback may stand here; nest the next one inside it.", second.range);
        layers = fallback ? [contentOf(fallback.body, TARGET)] : [];
      }
      return new Cipher(methods);
    });
  }

  /** The block that an expression such as `method.aes_gcm.main` names. */
  private referred(expression: Expression, root: "method" | "key_provider"): Block & { name: string } {
    const traversal = asTraversal(expression);
    const steps = pathOf(traversal?.steps ?? []).map((step) => nameOfStep(step) ?? "");
    if (traversal?.root !== root || steps.length !== 2) {
      invalid(`This must be a reference of the form ${root}.TYPE.NAME.`, expression.range);
    }
    const name = [root, ...steps].join(".");
    const [block, override] = this.blocks.get(name) ?? [];
    if (!block) invalid(`${name} is declared neither here nor in TF_ENCRYPTION.`, expression.range);
    return { ...block, name, body: override ? mergeBodies(block.body, override.body) : block.body };
  }

  private method(reference: Expression): Method {
    const { labels, body, range } = this.referred(reference, "method");
    if (labels[0] === "unencrypted") {
      contentOf(body, {});
      return { kind: "unencrypted" };
    }
    if (labels[0] === "external") return this.externalMethod(body);
    if (labels[0] !== "aes_gcm") {
      fail(
        "unsupported",
        "Unsupported encryption method",
        `rewild has aes_gcm, external and unencrypted, but not "${labels[0]}".`,
        range,
      );
    }
    const { attributes } = contentOf(body, { attributes: ["keys", "aad"] });
    const keys = attributes.get("keys") ?? invalid('The aes_gcm method needs "keys".', range);
    const key = this.key(keys.expression);
    if (key instanceof PassphraseKey && !AES_KEY_LENGTHS.includes(key.settings.keyLength)) {
      invalid("The aes_gcm method needs a key_length of 16, 24 or 32.", keys.range);
    }
    const aad = this.value(attributes.get("aad"), listType(NUMBER));
    const bytes = aad?.kind === "list" ? aad.items.map((item) => this.whole(item, "aad", 0, 255, range)) : undefined;
    return { kind: "aes_gcm", key, aad: bytes && Buffer.from(bytes) };
  }

  private externalMethod(body: Body): Method {
    const { attributes } = contentOf(body, { required: ["encrypt_command", "decrypt_command"], attributes: ["keys"] });
    const transform = (setting: string): Transform => {
      const attribute = attributes.get(setting);
      const items = itemsIn(this.value(attribute, listType(STRING)));
      const words = items.flatMap((item) => (item.kind === "string" && !item.value.includes("\0") ? item.value : []));
      if (!words[0] || words.length < items.length)
        invalid(`${setting} must name a program and its arguments.`, attribute?.range);
      return externalTransform(setting, words, this.scope.functions);
    };
    const keys = attributes.get("keys");
    const [encrypt, decrypt] = [transform("encrypt_command"), transform("decrypt_command")];
    return { kind: "external", key: keys && this.key(keys.expression), encrypt, decrypt };
  }

  private serviceKey({ name, labels: [type = ""], body, range }: Block & { name: string }): Key {
    const known = ["pbkdf2", ...this.providers.keys()].join(", ");
    const load =
      this.providers.get(type) ??
      fail("unsupported", "Unsupported key provider", `rewild has ${known}, but not "${type}".`, range);
    const { attributes, remainder } = orThrow((found) => body.partialContent({ attributes: [ALIAS] }, found));
    const alias = this.value(attributes.get(ALIAS), STRING);
    const key = new ServiceKey(textIn(alias) || name, async () => {
      const definition = await load();
      const settings = withoutSecrets(() => {
        const value = orThrow((found) => decodeBody(remainder, definition.schema, this.scope, found));
        return isWhollyKnown(value) ? value : invalid(`${name} must be known before the run begins.`, range);
      });
      return definition.open(unmarkDeep(settings));
    });
    this.keys.set(name, key);
    return key;
  }

  private key(reference: Expression): Key {
    const block = this.referred(reference, "key_provider");
    const { name, labels, body, range } = block;
    const known = this.keys.get(name);
    if (known === "pending") invalid(`${name} is chained to itself.`, reference.range);
    if (known) return known;
    if (labels[0] !== "pbkdf2") return this.serviceKey(block);
    const { attributes } = contentOf(body, PBKDF2);
    const text = (setting: string): string | undefined =>
      textIn(this.value(attributes.get(setting), STRING)) || undefined;
    const number = (setting: string, usual: number, least: number, most: number): number => {
      const value = this.value(attributes.get(setting), NUMBER);
      return value && value.kind !== "null" ? this.whole(value, setting, least, most, range) : usual;
    };
    const passphrase = text("passphrase");
    const chain = attributes.get("chain");
    if (passphrase && chain) invalid(`${name} takes a passphrase or a chain, not both.`, range);
    if (!chain && Buffer.byteLength(passphrase ?? "") < LEAST_PASSPHRASE_BYTES) {
      invalid(`${name} needs a passphrase of at least ${LEAST_PASSPHRASE_BYTES} characters.`, range);
    }
    const hashFunction = text("hash_function") ?? "sha512";
    if (!HASH_FUNCTIONS.includes(hashFunction)) invalid("hash_function must be sha256 or sha512.", range);
    const settings = {
      storedAs: text(ALIAS) ?? name,
      hashFunction,
      keyLength: number("key_length", 32, 1, MAX_KEY_LENGTH),
      saltLength: number("salt_length", 32, 1, MAX_KEY_LENGTH),
      iterations: number("iterations", 600_000, LEAST_ITERATIONS, MAX_ITERATIONS),
    };
    this.keys.set(name, "pending");
    try {
      const key = new PassphraseKey({ ...settings, secret: chain ? this.key(chain.expression) : (passphrase ?? "") });
      this.keys.set(name, key);
      return key;
    } finally {
      if (this.keys.get(name) === "pending") this.keys.delete(name);
    }
  }

  private whole(value: Value, setting: string, least: number, most: number, range: SourceRange): number {
    const number = value.kind === "number" && typeof value.value === "number" ? value.value : NaN;
    if (number >= least && number <= most) return number;
    return invalid(`${setting} takes whole numbers from ${least} to ${most}.`, range);
  }

  private value(attribute: Attribute | undefined, type: Type): Value | undefined {
    if (!attribute) return undefined;
    const { name, expression, range } = attribute;
    const value = convert(
      orThrow((found) => evaluate(expression, this.scope, found)),
      type,
    );
    if (value instanceof ConversionError) invalid(`${name} must be of the type ${type.kind}.`, range);
    if (value.kind === "unknown") invalid(`${name} must be known before the run begins.`, range);
    return value;
  }
}
