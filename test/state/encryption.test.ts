import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { apply } from "../../src/api.js";
import { pullState, pushState } from "../../src/commands.js";
import { planCipher, remoteStateReader } from "../../src/run/open-state.js";
import { fromPlain } from "../../src/values/plain.js";
import { stringValue } from "../../src/values/value.js";
import { object, scratch, stateText, textOf, type Scratch } from "./support.js";

const key = (name: string, settings = `passphrase = "the passphrase of ${name}"`) => `
  key_provider "pbkdf2" "${name}" {
    iterations    = 200000
    hash_function = "sha256"
    ${settings}
  }
  method "aes_gcm" "${name}" {
    keys = key_provider.pbkdf2.${name}
  }
`;
const target = (method: string, inside = "", block = "state") =>
  `${block} {\n method = method.${method}\n ${inside}\n}\n`;
const fallback = (method: string) => target(method, "", "fallback");
const inConfig = (body: string) => `terraform {\n encryption {\n${body}\n}\n}\n`;
const PLAIN = 'method "unencrypted" "plain" {}\n';
const STANDARD = key("main") + target("aes_gcm.main");
const RESOURCE = 'resource "terraform_data" "theirs" {}\noutput "name" {\n value = "x"\n}\n';

async function add(stack: Scratch, name: string) {
  const session = await stack.session();
  session.record({ put: [object(name)] });
  expect(await session.close()).toEqual([]);
}

const filesHolding = (stack: Scratch, text: string) =>
  readdirSync(stack.dir, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(stack.path(name)).isFile() && stack.read(name).includes(text),
  );

const SCRAMBLE = `
  console.log('{"magic":"OpenTofu-External-Encryption-Method","version":1}');
  const { key = "AQ==", payload } = JSON.parse(require("fs").readFileSync(0));
  const [first] = Buffer.from(key, "base64");
  console.log(JSON.stringify({ payload: Buffer.from(payload, "base64").map((byte) => byte ^ (first | 128)).toString("base64") }));
`;
const command = (script: string) => JSON.stringify([process.execPath, "-e", script]);
const external = (keys = "", decrypt = SCRAMBLE) => `
  method "external" "own" {
    encrypt_command = ${command(SCRAMBLE)}
    decrypt_command = ${command(decrypt)}
    ${keys}
  }
  ${target("external.own")}`;

test.each([
  ["fails", "console.error('hunter2'); process.exit(3)", "failed (3)"],
  ["gives back other bytes", SCRAMBLE.replace("| 128", "| 64"), "does not undo"],
])("an external method that %s stops a run before its first change", async (_name, decrypt, message) => {
  const stack = scratch({ "main.tf": inConfig(external("", decrypt)) + RESOURCE });
  const { ok, diagnostics, report } = await apply(stack.options);
  expect([ok, report, textOf(diagnostics)]).toEqual([false, undefined, expect.stringContaining(message)]);
  expect(textOf(diagnostics)).not.toContain("hunter2");
});

test.each([
  ["an external method", inConfig(key("main") + external("keys = key_provider.pbkdf2.main")), {}],
  [
    "defaults, and a passphrase from a variable",
    'variable "phrase" {\n sensitive = true\n}\n' +
      inConfig(STANDARD.replace(/iterations[^}]*/, "passphrase = var.phrase\n") + target("aes_gcm.main", "", "plan")),
    { TF_VAR_phrase: "a long enough passphrase" },
  ],
  [
    "TF_ENCRYPTION over an enforced block",
    inConfig("state {\n enforced = true\n}"),
    { TF_ENCRYPTION: STANDARD.replace("keys =", "aad = [1, 2]\n keys =") },
  ],
  [
    "a chain, an alias and a short key",
    inConfig(
      key("root") +
        key("main", 'chain = key_provider.pbkdf2.root\n key_length = 16\n encrypted_metadata_alias = "alias"') +
        target("aes_gcm.main"),
    ),
    {},
  ],
])("each engine reads what the other encrypted: %s", async (_name, config, env) => {
  const stack = scratch({ "main.tf": config + RESOURCE }, env);
  await stack.tofu("apply", "-auto-approve");
  await add(stack, "terraform_data.ours");
  expect(await stack.tofu("state", "list")).toBe("terraform_data.ours\nterraform_data.theirs\n");
  expect(filesHolding(stack, "triggers_replace")).toEqual([]);
});

test("the journal is encrypted, and is replayed", async () => {
  const stack = scratch({ "main.tf": inConfig(STANDARD) });
  const session = await stack.session();
  const hidden = object("a.hidden");
  session.record({ put: [hidden] }, await session.intend({ action: "create", address: hidden.address }));
  const copy = scratch();
  cpSync(stack.dir, copy.dir, { recursive: true });
  expect([filesHolding(copy, "hidden"), await copy.keys()]).toEqual([[], ["a.hidden"]]);
});

test("a fallback migrates plain state, then to another key, then back; no plain copy stays meanwhile", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("a.first") });
  await add(stack, "a.second");
  const migrate = async (body: string) => {
    stack.write("main.tf", inConfig(body));
    const session = await stack.session();
    session.replace(session.state);
    expect(await session.close()).toEqual([]);
  };
  await migrate(PLAIN + key("old") + target("aes_gcm.old", fallback("unencrypted.plain")));
  expect(filesHolding(stack, "a.first")).toEqual([]);
  await migrate(key("old") + key("new") + target("aes_gcm.new", fallback("aes_gcm.old")));
  expect(Object.keys(JSON.parse(stack.read("terraform.tfstate")).meta)).toEqual(["key_provider.pbkdf2.new"]);
  await migrate(PLAIN + key("new") + target("unencrypted.plain", fallback("aes_gcm.new")));
  expect(filesHolding(stack, "a.first")).toEqual(["terraform.tfstate"]);
});

test("when OpenTofu has encrypted the state, the next change encrypts the history too", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("terraform_data.first") });
  await add(stack, "terraform_data.second");
  stack.write("main.tf", inConfig(PLAIN + key("main") + target("aes_gcm.main", fallback("unencrypted.plain"))));
  await stack.tofu("taint", "terraform_data.second");
  await add(stack, "terraform_data.third");
  expect(filesHolding(stack, "triggers_replace")).toEqual([]);
});

test("encrypted state is not touched without its key, and is pulled, pushed and shared with it", async () => {
  const stack = scratch({ "main.tf": inConfig(STANDARD) + RESOURCE });
  await stack.tofu("apply", "-auto-approve");
  const { text = "" } = await pullState(stack.options);
  expect(text).toContain("theirs");
  expect(
    (await pushState({ ...stack.options, content: readFileSync(stack.path("terraform.tfstate")), name: "f" })).ok,
  ).toBe(true);

  const settings = fromPlain({ path: stack.path("terraform.tfstate") });
  const named = target("aes_gcm.main", "", 'remote_state_data_source "part.other"');
  const reader = scratch({ "main.tf": inConfig(`${key("main")}remote_state_data_sources {\n${named}}`) });
  const read = (address: string) => remoteStateReader(reader.stack())("local", settings, "default", address);
  expect((await read("module.part.data.terraform_remote_state.other")).get("name")?.value).toEqual(stringValue("x"));
  await expect(read("data.terraform_remote_state.another")).rejects.toThrow("no key is configured");

  const stored = stack.read("terraform.tfstate");
  for (const [config, message] of [
    ["", "no key is configured"],
    [
      inConfig(STANDARD.replace("the passphrase", "another passphrase")),
      "passphrase or the key provider's name differs",
    ],
    [inConfig(STANDARD).slice(0, -4), "cannot be read"],
  ]) {
    stack.write("main.tf", config);
    await expect(stack.session()).rejects.toThrow(message);
  }
  expect(stack.read("terraform.tfstate")).toBe(stored);
});

test("a saved plan is encrypted whenever state is", async () => {
  const cipher = planCipher(scratch({ "main.tf": inConfig(STANDARD) }).stack());
  const sealed = await cipher.seal(Buffer.from("the plan"));
  expect([sealed.includes("the plan"), (await cipher.open(sealed)).toString()]).toEqual([false, "the plan"]);
});

test.each([
  [STANDARD, "is not encrypted"],
  [STANDARD.replaceAll("pbkdf2", "static"), 'not "static"'],
  [STANDARD.replaceAll("aes_gcm", "rot13"), 'not "rot13"'],
  [STANDARD.replace("the passphrase of main", "the passphrase"), "at least 16"],
  [STANDARD.replace("200000", "1000"), "iterations takes"],
  [STANDARD.replace("passphrase =", "passphrse ="), "Unsupported argument"],
  [STANDARD.replace('of main"', 'of main" oops'), "TF_ENCRYPTION"],
  [STANDARD.replace('"the passphrase of main"', "<<-EOT\nthe passphrase ${oops}\nEOT"), "Invalid reference"],
  [key("main", "chain = key_provider.pbkdf2.main") + target("aes_gcm.main"), "chained to itself"],
  [target("aes_gcm.none"), "method.aes_gcm.none is declared neither"],
  ["state {\n enforced = true\n}", "names no method"],
  [PLAIN + key("main") + target("aes_gcm.main", `enforced = true\n${fallback("unencrypted.plain")}`), "is enforced"],
])("a configuration that cannot work is refused without showing its passphrase: %#", async (TF_ENCRYPTION, message) => {
  const { ok, diagnostics } = await pullState(scratch({ "terraform.tfstate": stateText() }, { TF_ENCRYPTION }).options);
  const shown = textOf(diagnostics) + diagnostics.map(({ range }) => JSON.stringify(range?.file)).join();
  expect(ok).toBe(false);
  expect(shown).toContain(message);
  expect(shown).not.toContain("the passphrase");
});
