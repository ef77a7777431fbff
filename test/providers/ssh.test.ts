import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { connect } from "node:net";
import { beforeAll, expect, test } from "vitest";
import { apply, destroy, plan } from "../../src/index.js";
import { PROVISIONERS } from "../../src/providers/provisioners/table.js";
import { certifiedHostKey, parsePrivateKey, parsePublicLine } from "../../src/providers/ssh/keys.js";
import { fromPlain } from "../../src/values/plain.js";
import { scratch, textOf } from "../state/support.js";
import { servers } from "../support/servers.js";
import { PASSWORD, sshTool, startSshd, USER } from "../support/sshd.js";

const running = servers();
let sshd: Awaited<ReturnType<typeof startSshd>>;
let private_key: string;

beforeAll(async () => {
  sshd = await startSshd(running);
  private_key = sshd.newKey("known");
  sshd.authorize(sshd.read("known.pub"));
});

type More = { dir?: string; env?: Record<string, string>; signal?: AbortSignal; onLine?: (line: string) => void };

async function provision(type: "remote-exec" | "file", config: object, settings: object, more: More = {}) {
  const lines: string[] = [];
  const connection = fromPlain({ host: "127.0.0.1", port: sshd.port, user: USER, timeout: "0s", ...settings });
  const options = { dir: running.dir, env: {}, connection, onLine: (line: string) => lines.push(line), ...more };
  const { error } = await PROVISIONERS[type].run(fromPlain({ inline: null, ...config }), options);
  return error ?? lines.at(-1);
}

const whoAmI = (settings: object, more?: More) => provision("remote-exec", { inline: ["id -un"] }, settings, more);

const pkcs8 = (type: "ed25519" | "ec") => () => {
  const { privateKey } = generateKeyPairSync(type as "ec", { namedCurve: "P-384" });
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const key = parsePrivateKey(pem)!;
  sshd.authorize(`${key.type} ${key.getPublicSSH().toString("base64")}`);
  return { private_key: pem };
};

const certified = (type: string) => () => ({
  private_key: sshd.newKey(type, type),
  certificate: sshd.certify(type, USER),
});

test.each<[string, () => object]>([
  ["a password, after a wrong key", () => ({ password: PASSWORD, private_key: sshd.read("host") })],
  ["a key with CRLF", () => ({ private_key: private_key.replaceAll("\n", "\r\n") })],
  ["an Ed25519 key as the tls provider writes it", pkcs8("ed25519")],
  ["an ECDSA key in PKCS #8", pkcs8("ec")],
  ["an Ed25519 certificate", certified("ed25519")],
  ["an ECDSA certificate", certified("ecdsa")],
  ["an RSA certificate", certified("rsa")],
  ["a host key of the type that the host shows second", () => ({ private_key, host_key: sshd.read("host-ecdsa.pub") })],
  ["the authority of the host's certificate", () => ({ private_key, host_key: sshd.read("authority.pub") })],
  [
    "a bastion with its own sign-in",
    () => ({
      private_key,
      bastion_host: "127.0.0.1",
      bastion_private_key: sshd.read("host"),
      bastion_password: PASSWORD,
      host_key: sshd.read("authority.pub"),
    }),
  ],
])("it connects with %s", async (_name, settings) => {
  expect(await whoAmI(settings())).toBe(USER);
});

test.each<[string, () => object, string]>([
  ["a wrong password", () => ({ password: "hunter2" }), "none of the credentials"],
  [
    "another's certificate",
    () => ({ private_key: sshd.newKey("other"), certificate: sshd.certify("other", "root") }),
    "none of the credentials",
  ],
  ["a wrong host key", () => ({ private_key, host_key: sshd.read("known.pub") }), "not the one given"],
  [
    "a wrong key for the bastion",
    () => ({ private_key, bastion_host: "127.0.0.1", bastion_host_key: sshd.read("known.pub") }),
    "at the bastion",
  ],
  ["a key that is none", () => ({ private_key: "hunter2" }), '"private_key" is not'],
  ["a host key that is none", () => ({ private_key, host_key: "hunter2" }), '"host_key" is not'],
])("%s is refused, and not shown", async (_name, settings, why) => {
  const error = await whoAmI(settings());
  expect(error).toContain(why);
  expect(error).not.toContain("hunter2");
});

test("a host's certificate counts only whole, for that host, and in its time", () => {
  const authority = [parsePublicLine(sshd.read("authority.pub"))!];
  sshd.newKey("web");
  const made = (...flags: string[]) => parsePublicLine(sshd.certify("web", "web.test", ...flags))!;
  expect(certifiedHostKey(made("-h"), "web.test", authority)).toEqual(parsePublicLine(sshd.read("web.pub")));
  const renamed = Buffer.from(made("-h").toString("latin1").replace("web.test", "bad.test"), "latin1");
  expect([
    certifiedHostKey(made("-h"), "bad.test", authority),
    certifiedHostKey(renamed, "bad.test", authority),
    certifiedHostKey(made(), "web.test", authority),
    certifiedHostKey(made("-h", "-V", "20200101:20200102"), "web.test", authority),
  ]).toEqual([undefined, undefined, undefined, undefined]);
});

test("an agent signs in with the key that is named, or with a certificate, and is forwarded", async () => {
  const env = { SSH_AUTH_SOCK: sshd.path("agent") };
  await running.start(sshTool("ssh-agent"), ["-D", "-a", env.SSH_AUTH_SOCK], async () => existsSync(env.SSH_AUTH_SOCK));
  const add = (...args: string[]) => execFileSync(sshTool("ssh-add"), ["-q", ...args], { env, cwd: running.dir });
  for (const name of ["a", "b", "c"]) sshd.newKey(name);
  add("a", "b", "c", "known");
  expect(await whoAmI({}, { env })).not.toBe(USER);
  expect(await provision("remote-exec", { inline: ["ssh-add -l"] }, { agent_identity: "./known" }, { env })).toContain(
    "known",
  );
  sshd.certify("a", USER);
  add("a");
  expect(await whoAmI({}, { env })).toBe(USER);
  expect(await whoAmI({ agent: false }, { env })).toContain("none of the credentials");
});

test("it waits for a host that is not ready, here behind a proxy", async () => {
  const logins: unknown[] = [];
  const proxy = createServer().on("connect", (request, client) => {
    if (logins.push(request.headers["proxy-authorization"]) === 1)
      return void client.end("HTTP/1.1 502 Not yet\r\n\r\n");
    const upstream = connect(sshd.port, "127.0.0.1").on("error", () => client.destroy());
    upstream.once("data", (greeting) => {
      client.write(`HTTP/1.1 200 OK\r\n\r\n${greeting}`);
      client
        .on("error", () => upstream.destroy())
        .pipe(upstream)
        .pipe(client);
    });
  });
  const through = {
    proxy_host: "127.0.0.1",
    proxy_port: await running.listen(proxy),
    proxy_user_name: "a",
    proxy_user_password: "b",
  };
  expect(await whoAmI({ private_key, host: "web.test", timeout: "1m", ...through })).toBe(USER);
  expect(logins).toEqual(["Basic YTpi", "Basic YTpi"]);
});

test("scripts run in order until one fails, and are emptied", async () => {
  const { dir, path, read } = scratch({
    one: 'echo 1 >> "$0.log"; test -t 1',
    two: '#!/bin/sh\necho 2 >> "$0.log"; exit 3',
  });
  const settings = { private_key, script_path: path("it's; a script") };
  expect(await provision("remote-exec", { scripts: ["one", "two", "one"] }, settings, { dir })).toContain(
    "exit status 3",
  );
  expect([read("it's; a script.log"), read("it's; a script")]).toEqual(["1\n2\n", ""]);
});

test("an interrupt ends a script", async () => {
  const stop = new AbortController();
  const more = { signal: stop.signal, onLine: (line: string) => line === "begun" && stop.abort() };
  const settings = { private_key, script_path: sshd.path("script") };
  expect(await provision("remote-exec", { inline: ["echo begun", "sleep 600"] }, settings, more)).toContain(
    "interrupted",
  );
});

test("files and folders land where tofu puts them", async () => {
  const large = randomBytes(3 << 19).toString("hex");
  const copies = [
    ["source", "tree", ""],
    ["source", "tree/", "tree/in"],
    ["source", "tree/large", "a $b"],
    ["content", "text", "c"],
    ["content", "", "empty"],
  ];
  const landed = async (run: (stack: ReturnType<typeof scratch>) => Promise<unknown>) => {
    const remote = scratch();
    const blocks = copies.map(
      ([kind, from, to]) => `provisioner "file" {\n${kind} = "${from}"\ndestination = "${remote.path(to!)}"\n}`,
    );
    const connection = `connection {\nhost = "127.0.0.1"\nport = ${sshd.port}\nuser = "${USER}"\npassword = "${PASSWORD}"\ntimeout = "5s"\n}`;
    await run(
      scratch({
        "tree/large": large,
        "tree/in/empty": "",
        "main.tf": `resource "terraform_data" "a" {\n${connection}\n${blocks.join("\n")}\n}`,
      }),
    );
    const entries = readdirSync(remote.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return entries
      .map(({ parentPath, name }) => {
        const text = readFileSync(`${parentPath}/${name}`, "utf8");
        return [`${parentPath}/${name}`.replace(remote.dir, ""), text === large || text];
      })
      .sort();
  };
  const ours = await landed(async ({ options }) => expect((await apply(options)).diagnostics).toEqual([]));
  expect(ours).toEqual(await landed((stack) => stack.tofu("apply", "-auto-approve")));
  expect(await provision("file", { content: "x", destination: "/absent/x/y" }, { private_key })).toContain(
    "No such file",
  );
});

test("a destroy runs its provisioner, and no secret of the connection is printed", async () => {
  const stack = scratch({
    "main.tf": `resource "terraform_data" "a" {
      input = ${sshd.port}
      connection {
        user     = sensitive("${USER}")
        password = join("-", ["open", "sesame"])
      }
      provisioner "remote-exec" {
        when   = destroy
        inline = ["echo it is ${PASSWORD}", "exit 1"]
        connection {
          host = "127.0.0.1"
          port = self.input
          script_path = "${sshd.path("script")}"
        }
      }
    }`,
  });
  await apply(stack.options);
  const lines: string[] = [];
  const { ok } = await destroy({
    ...stack.options,
    onEvent: (event) => event.type === "provision-output" && lines.push(event.line),
  });
  expect(lines).toEqual(["Connecting over SSH...", "Connected!", "it is (sensitive value)"]);
  expect([ok, await stack.keys()]).toEqual([false, ["terraform_data.a"]]);
});

test.each([
  ['inline = ["x"]\nconnection {\nhost = "a"\ntype = "winrm"\n}', "WinRM"],
  ['inline = ["x"]\nconnection {\nhost = "a"\ntype = lower("WINRM")\n}', "WinRM"],
  ['inline = ["x"]\nconnection {\nuser = "a"\n}', '"host"'],
  ['inline = ["x"]\nconnection {\nhost = "a"\npasword = "hunter2"\n}', "Unsupported argument"],
  ['inline = ["x"]\nconnection {\nhost = "a"\nprivate_key = file("hunter2")\n}', "(hidden)"],
  ['inline = ["x"]\nscript = "y"', "exactly one"],
  ['when = destroy\ninline = ["x"]\nconnection {\nhost = var.a\n}', "only to self"],
])("a plan refuses %j", async (body, why) => {
  const text = `variable "a" {\ndefault = ""\n}\nresource "terraform_data" "a" {\nprovisioner "remote-exec" {\n${body}\n}\n}`;
  const { diagnostics } = await plan(scratch({ "main.tf": text }).options);
  expect(textOf(diagnostics)).toContain(why);
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
});
