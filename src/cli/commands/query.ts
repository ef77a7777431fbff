import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import { lines } from "../../render/json/event-stream.js";
import { queryMessages, renderQuery } from "../../render/query.js";
import type { Command } from "../command.js";
import { textFlag } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonPrinter } from "../output/json-file.js";
import { openView } from "../views/open-view.js";

const GENERATE = textFlag(
  "generate-config-out",
  "FILE",
  "Write resource and import blocks for what is found to a new file.",
);

export const query: Command = {
  description: "It runs the list blocks of the .tfquery.hcl files here, and changes nothing.",
  flags: [
    GENERATE,
    flag.JSON_OUTPUT,
    flag.JSON_INTO,
    flag.ACCEPT_SCOPE,
    flag.INPUT,
    ...flag.VARIABLE_FLAGS,
    ...flag.WARNING_FLAGS,
  ],
  examples: ["query", "query -generate-config-out=generated.tf"],
  interruptible: true,
  streams: true,
  async run(invocation) {
    const { flags, terminal } = invocation;
    const json = flags.get(flag.JSON_OUTPUT);
    // As in Terraform, -json puts the blocks in its events and writes no file.
    const generating = {
      generateConfig: flags.has(GENERATE),
      generateConfigOut: json ? undefined : flags.get(GENERATE),
    };
    const { view, onEvent } = openView(invocation);
    const result = await api.query({ ...stackOptions(invocation), ...generating, onEvent });
    const { lists = [] } = result;
    jsonPrinter(invocation)?.printAll(lines(queryMessages(lists)));
    if (!json) terminal.printAll(renderQuery(lists));
    view.end(result);
    return result.ok ? 0 : 1;
  },
};
