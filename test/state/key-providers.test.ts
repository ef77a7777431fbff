import { beforeAll, expect, onTestFinished, test } from "vitest";
import { apply, destroy, plan } from "../../src/index.js";
import { encryptionOf } from "../../src/run/stack-backend.js";
import { decodeRecords, encodeRecord } from "../../src/state/journal/journal-format.js";
import { standInForMachine } from "../backends/machine.js";
import { startKeyServices, TOKEN } from "../support/key-services.js";
import { servers } from "../support/servers.js";
import { scratch, textOf } from "./support.js";

const running = servers();
const machine = standInForMachine(running);
let services: Awaited<ReturnType<typeof startKeyServices>>;
beforeAll(async () => void (services = await startKeyServices(running)));

const ENV = {
  AWS_ENDPOINT_URL_KMS: "https://kms.keys.test",
  ARM_METADATA_HOST: "login.keys.test",
  ARM_TENANT_ID: "adfs",
  VAULT_ADDR: "https://kms.keys.test",
};
const AWS = `kms_key_id = "main"; key_spec = "AES_128"; region = "eu-west-1"; access_key = "${TOKEN}"; secret_key = "hunter2"
  skip_credentials_validation = true; skip_requesting_account_id = true`;
const AZURE =
  'vault_uri = "https://team.vault.keys.test"; vault_key_name = "main"; key_length = 32; client_id = "id"; client_secret = "hunter2"';
const OPENBAO = `key_name = "main"; token = "${TOKEN}"`;
const PROGRAM = `echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'; key=${Buffer.alloc(16, "k").toString("base64")}
  grep -q v7 && old=',"decryption_key":"'$key'"'
  echo '{"keys":{"encryption_key":"'$key'"'$old'},"meta":{"external_data":{"version":"v7"}}}'`;

const block = (type: string, settings: string, name = "main") =>
  `key_provider "${type}" "${name}" {\n${settings.replaceAll(";", "\n")}\n}\nmethod "aes_gcm" "${name}" {\nkeys = key_provider.${type}.${name}\n}\n`;
const target = (name: string, inside = "") => `state {\nmethod = method.aes_gcm.${name}\n${inside}\n}`;
const config = (encryption: string, count = 1) =>
  `terraform {\nencryption {\n${encryption}\n}\n}\nresource "terraform_data" "a" {\ncount = ${count}\n}\n`;
const stackWith = (encryption: string) =>
  scratch({ "main.tf": config(encryption), "keys.sh": PROGRAM }, { ...machine.env, ...services.env, ...ENV });

test.each([
  ["aws_kms", AWS],
  ["gcp_kms", `kms_encryption_key = "projects/p/cryptoKeys/main"; key_length = 32; access_token = "${TOKEN}"`],
  ["azure_vault", AZURE],
  ["azure_vault", `${AZURE}; symmetric = true; symmetric_key_size = 256`],
  ["openbao", `${OPENBAO}; encrypted_metadata_alias = "ours"`],
  ["external", 'command = ["sh", "keys.sh"]'],
])("each engine reads what the other encrypted through %s (%#)", async (type, settings) => {
  const encryption = block(type, settings) + target("main");
  const stack = stackWith(encryption);
  await stack.tofu("apply", "-auto-approve");
  stack.write("main.tf", config(encryption, 2));
  expect((await apply(stack.options)).diagnostics).toEqual([]);
  expect(stack.read("terraform.tfstate")).not.toContain("terraform_data");
  expect(await stack.tofu("state", "list")).toBe("terraform_data.a[0]\nterraform_data.a[1]\n");
});

test("a run asks for each key once, also for a saved plan and a passphrase chained to a service", async () => {
  const chained = block("pbkdf2", 'chain = key_provider.aws_kms.first; iterations = 200000; hash_function = "sha256"');
  const stack = stackWith(
    block("aws_kms", `${AWS}; encryption_context = { team = "a" }`, "first") + chained + target("main"),
  );
  expect((await plan({ ...stack.options, out: "saved" })).diagnostics).toEqual([]);
  expect((await apply({ ...stack.options, planFile: "saved" })).diagnostics).toEqual([]);
  services.calls.length = 0;
  expect([(await destroy(stack.options)).ok, services.calls.sort()]).toEqual([true, ["unwrap", "wrap"]]);
});

test("without a key to write with nothing is changed, and a fallback still reads", async () => {
  const old = block("external", 'command = ["sh", "keys.sh"]', "old");
  const stack = stackWith(old + target("old"));
  await apply(stack.options);
  stack.write(
    "main.tf",
    config(old + block("openbao", OPENBAO) + target("main", "fallback {\nmethod = method.aes_gcm.old\n}")),
  );
  services.isDown = true;
  onTestFinished(() => void (services.isDown = false));
  const { diagnostics } = await destroy(stack.options);
  expect([diagnostics.map(({ code }) => code), await stack.keys()]).toEqual([
    ["key-unavailable"],
    ["terraform_data.a[0]"],
  ]);
  expect(textOf(diagnostics)).toMatch(/no access for undefined \(hidden\)/);
});

test.each([
  ["aws_kms", AWS.replace("AES_128", "RSA"), "key_spec"],
  ["azure_vault", AZURE.replace("key_length", "key_lenght"), "Unsupported argument"],
  ["openbao", `${OPENBAO}; key_length = 64`, "16, 24 or 32"],
  ["external", 'command = ["sh", "-c", "echo hunter2 >&2 && false"]', "program failed"],
])("a mistake in %s is named, and no secret is", async (type, settings, why) => {
  const { diagnostics } = await apply(stackWith(block(type, settings) + target("main")).options);
  expect(textOf(diagnostics)).toContain(why);
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
});

test("a journal whose key cannot be had stops the run, and does not pass for damaged", async () => {
  const encryption = block("openbao", OPENBAO) + target("main");
  const [writer, reader] = [encryption, encryption].map((text) => encryptionOf(stackWith(text).stack()).state());
  await writer!.prepare();
  const bytes = Buffer.concat([Buffer.from("header\n"), encodeRecord({ kind: "saved" }, writer!)]);
  const read = () => decodeRecords(bytes, { encrypted: true, version: 2 } as never, reader!);
  services.isDown = true;
  await expect(read().finally(() => (services.isDown = false))).rejects.toThrow("401");
  expect(await read()).toEqual({ records: [{ kind: "saved" }] });
});
