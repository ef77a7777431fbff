import type { Command } from "../command.js";
import { JSON_OUTPUT } from "../common-flags.js";
import { versionText } from "../version-text.js";

export const version: Command = {
  description: "The first line names the OpenTofu release that rewild stands in for, which is what wrappers look for.",
  flags: [JSON_OUTPUT],
  examples: ["version", "version -json"],
  async run({ dir, flags, terminal }) {
    terminal.print(await versionText(dir, flags.get(JSON_OUTPUT) ? "json" : "text"));
    return 0;
  },
};
