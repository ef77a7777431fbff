import { listProviders, lockProviders, mirrorProviders, providerSchemas } from "../../api.js";
import { schemasJson } from "../../render/json/schemas.js";
import { renderRequirements } from "../../render/requirements.js";
import type { Command } from "../command.js";
import { JSON_FLAGS, JSON_OUTPUT, TEST_DIRECTORY, VARIABLE_FLAGS } from "../common-flags.js";
import { textFlag, UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { conclude } from "../output/outcome.js";
import { runInView } from "../views/open-view.js";

export const providers: Command = {
  flags: [TEST_DIRECTORY, ...VARIABLE_FLAGS],
  examples: ["providers"],
  async run(invocation) {
    const result = await listProviders({
      ...stackOptions(invocation),
      testDirectory: invocation.flags.get(TEST_DIRECTORY),
    });
    return conclude(invocation, result, result.root && renderRequirements(result.root, result.inState ?? []));
  },
};

export const schema: Command = {
  flags: [JSON_OUTPUT, ...VARIABLE_FLAGS],
  examples: ["providers schema -json"],
  async run(invocation) {
    if (!invocation.flags.get(JSON_OUTPUT)) throw new UsageError("Missing flag", "providers schema needs -json.");
    const result = await providerSchemas(stackOptions(invocation));
    if (result.ok && result.schemas) invocation.terminal.printAll(schemasJson(result.schemas));
    return conclude(invocation, result);
  },
};

const PLATFORM = textFlag(
  "platform",
  "OS_ARCH",
  "A platform, such as darwin_arm64. Repeatable. Default: this machine's.",
);
const FS_MIRROR = textFlag("fs-mirror", "DIR", "Ask this directory in place of the registries.");
const NET_MIRROR = textFlag("net-mirror", "URL", "Ask this network mirror in place of the registries.");

export const lock: Command = {
  operands: "[PROVIDER...]",
  description: "It asks each provider's own registry, whatever mirror init uses.",
  flags: [PLATFORM, FS_MIRROR, NET_MIRROR, ...JSON_FLAGS, ...VARIABLE_FLAGS],
  examples: ["providers lock -platform=linux_amd64 -platform=darwin_arm64"],
  interruptible: true,
  streams: true,
  run(invocation) {
    const { flags, operands: providers } = invocation;
    const mirrors = { fsMirror: flags.get(FS_MIRROR), netMirror: flags.get(NET_MIRROR) };
    return runInView(
      invocation,
      (options) => lockProviders({ ...options, ...mirrors, providers, platforms: flags.all(PLATFORM) }),
      ({ changed }) =>
        changed ? "Updated .terraform.lock.hcl. Review it, then commit it." : "The lock file needs no change.",
    );
  },
};

export const mirror: Command = {
  operands: "DIR",
  description: "The directory serves as a filesystem_mirror, or behind a web server as a network_mirror.",
  flags: [PLATFORM, ...JSON_FLAGS, ...VARIABLE_FLAGS],
  examples: ["providers mirror -platform=linux_amd64 vendor/providers"],
  interruptible: true,
  streams: true,
  run(invocation) {
    const [target = ""] = invocation.operands;
    const platforms = invocation.flags.all(PLATFORM);
    return runInView(
      invocation,
      (options) => mirrorProviders({ ...options, target, platforms }),
      () => "The mirror is up to date.",
    );
  },
};
