import { fail } from "../../base/diagnostic.js";
import { didYouMean } from "../../base/suggest.js";
import { RemoteStates } from "../../plan/remote-secrets.js";
import { readState, remoteStateReader } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { Secrets } from "../../secrets/secrets.js";
import { State, type StoredOutput } from "../../state/state.js";
import { sortedByKey } from "../../values/text.js";

export type DisplayOptions = Readonly<{
  /** Asks the stacks that `terraform_remote_state` read which of their outputs are sensitive, so that those can be hidden. */
  forDisplay?: boolean;
}>;

export type OutputOptions = StackOptions & Readonly<{ name?: string }> & DisplayOptions;

export type Outputs = Readonly<{ outputs: ReadonlyMap<string, StoredOutput> }>;

/** The root module's outputs as state holds them: all, or the one that `name` names. */
export async function readOutputs(request: Request<OutputOptions>): Promise<Outputs> {
  const { diagnostics } = request;
  const { name } = request;
  const stack = openStack(request);
  const state = (await readState(stack)) ?? new State();
  const remoteStates = new RemoteStates(remoteStateReader(stack), new Secrets(), request.host.clock);
  const outputs = sortedByKey(request.forDisplay ? await remoteStates.shownOutputs(state) : state.outputs);
  if (outputs.size === 0) {
    diagnostics.warn(
      "no-such-object",
      "No outputs found",
      "State holds no outputs. Those of the root module appear after an apply.",
    );
  }
  if (name === undefined || outputs.size === 0) return { outputs };
  const output = outputs.get(name);
  if (output) return { outputs: new Map([[name, output]]) };
  const similar = didYouMean(name, [...outputs.keys()]);
  const hint = similar ? `Did you mean "${similar}"?` : "A new output appears there after an apply.";
  return fail(
    "no-such-object",
    `Output ${JSON.stringify(name)} not found`,
    `State holds no output of that name. ${hint}`,
  );
}
