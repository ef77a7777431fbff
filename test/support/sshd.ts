// A real sshd. In namespaces of its own it is an ordinary user with a known password, so the machine needs no account for it.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execFileSync } from "node:child_process";
import { connect } from "node:net";
import { freePort, type Servers } from "./servers.js";
import { tool } from "./tools.js";

export const USER = "guest";
export const PASSWORD = "open-sesame";

export const sshTool = (name: string) => tool(name, "openssh");

export async function startSshd(running: Servers) {
  const { dir } = running;
  const read = (name: string) => readFileSync(join(dir, name), "utf8");
  const keygen = (...args: string[]) => execFileSync(sshTool("ssh-keygen"), ["-q", ...args], { cwd: dir });
  const newKey = (name: string, type = "ed25519") => {
    keygen("-t", type, ...(type === "rsa" ? ["-b", "2048"] : []), "-N", "", "-C", name, "-f", name);
    return read(name);
  };
  const certify = (name: string, principal: string, ...flags: string[]) => {
    keygen("-s", "authority", "-I", name, "-n", principal, ...flags, `${name}.pub`);
    return read(`${name}-cert.pub`);
  };
  for (const name of ["authority", "host-ecdsa"]) newKey(name, "ecdsa");
  newKey("host");
  certify("host", "127.0.0.1", "-h");

  const port = await freePort();
  const hash = execFileSync(tool("openssl"), ["passwd", "-6", PASSWORD]).toString().trim();
  const files = {
    passwd: `${USER}:${hash}:1000:1000::${dir}:/bin/sh`,
    group: `${USER}:x:1000:`,
    sshd_config: `ListenAddress 127.0.0.1:${port}
      HostKey ${dir}/host
      HostKey ${dir}/host-ecdsa
      HostCertificate ${dir}/host-cert.pub
      AuthorizedKeysFile ${dir}/authorized_keys
      TrustedUserCAKeys ${dir}/authority.pub
      SetEnv PATH=${dirname(sshTool("scp"))}:/usr/bin:/bin
      MaxAuthTries 3
      StrictModes no
      PidFile none
      PerSourcePenalties no`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), `${text}\n`);
  const script = `mount --bind passwd /etc/passwd && mount --bind group /etc/group &&
    exec unshare --map-user=1000 --map-group=1000 "$0" -De -f "$PWD/sshd_config"`;
  const greets = async () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "data").finally(() => socket.destroy());
  };
  await running.start("unshare", ["--map-root-user", "--mount", "sh", "-c", script, sshTool("sshd")], greets);
  const authorize = (line: string) => writeFileSync(join(dir, "authorized_keys"), `${line}\n`, { flag: "a" });
  return { port, read, newKey, certify, authorize, path: (name: string) => join(dir, name) };
}
