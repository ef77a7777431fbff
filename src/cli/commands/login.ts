import { spawn } from "node:child_process";
import * as api from "../../api.js";
import { printable } from "../../render/text.js";
import type { Command, Invocation } from "../command.js";
import { INPUT, JSON_FLAGS } from "../common-flags.js";
import { UsageError } from "../flags.js";
import { allowsInput, stackOptions } from "../options.js";
import { tell } from "../output/messages.js";
import { confirm, prompt } from "../prompt.js";

const OPENERS: Readonly<Partial<Record<NodeJS.Platform, readonly string[]>>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** The address is printed too, so a machine without a browser loses nothing. */
function openPage({ terminal, env }: Invocation, url: string): void {
  terminal.print(`Open this page, if your browser does not:\n\n  ${url}\n\n`);
  terminal.flush();
  const [program, ...args] = OPENERS[process.platform] ?? (env.DISPLAY || env.WAYLAND_DISPLAY ? ["xdg-open"] : []);
  if (program)
    spawn(program, [...args, url], { env, stdio: "ignore", detached: true })
      .on("error", () => undefined)
      .unref();
}

export const login: Command = {
  operands: "HOST",
  description: "The stock engines use the token too. In automation, set a TF_TOKEN_ variable instead.",
  flags: [INPUT, ...JSON_FLAGS],
  examples: ["login app.terraform.io"],
  interruptible: true,
  async run(invocation) {
    const [hostname = ""] = invocation.operands;
    if (!allowsInput(invocation))
      throw new UsageError("Input is turned off", "login must ask questions. Set a TF_TOKEN_ variable instead.");
    const result = await api.login({
      ...stackOptions(invocation),
      hostname,
      approve: (place) =>
        confirm(invocation, printable(`Do you want to get a token for ${hostname}, and keep it in ${place}?`)),
      open: (url) => openPage(invocation, url),
      askToken: () => prompt(invocation, "Make a token on that page, and paste it here.", { secret: true }),
    });
    const code = await tell(invocation, result, result.declined ? "Login cancelled.\n" : `Logged in to ${hostname}.\n`);
    return result.declined ? 1 : code;
  },
};

export const logout: Command = {
  operands: "HOST",
  description: "The token stays valid until you revoke it on the host.",
  flags: JSON_FLAGS,
  examples: ["logout app.terraform.io"],
  async run(invocation) {
    const [hostname = ""] = invocation.operands;
    const result = await api.logout({ ...stackOptions(invocation), hostname });
    const text = result.removed ? `Removed the token for ${hostname}.` : `No token is stored for ${hostname}.`;
    return tell(invocation, result, `${text}\n`);
  },
};
