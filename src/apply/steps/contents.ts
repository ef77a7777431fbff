// Keeps a container's delete from taking along what its plan did not know of.
import { formatInstance } from "../../addresses/instance.js";
import { problem } from "../../base/diagnostic.js";
import { quoteWord } from "../../base/wording.js";
import type { ProviderClient } from "../../clients/client.js";
import { Lister } from "../../clients/queries.js";
import { CallError } from "../../clients/replies.js";
import { textsAt } from "../../clouds/attributes.js";
import { classifyError } from "../../clouds/rules/errors.js";
import { inventoryOf } from "../../clouds/rules/relations.js";
import type { Classification } from "../../clouds/verdict.js";
import { findStrangers, spellingOf } from "../../inventory/strangers.js";
import type { Change } from "../../plan/plan.js";
import type { Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";

export async function refuseStrangers(
  { context }: ApplyState,
  client: ProviderClient,
  { address, provider, takenAlong }: Change,
  container: Value,
): Promise<void> {
  const inventory = inventoryOf({ address, provider, value: container });
  if (!inventory || takenAlong?.unlisted) return;
  // A plan of format 1 says nothing of contents.
  const { inline } = inventory;
  const isInline = !takenAlong && inline && context.graph.givesArgument(address, inline.argument);
  const accepted = new Set(
    isInline ? textsAt(container, inline.names).map(spellingOf(provider.source)) : takenAlong?.accepted,
  );
  const lister = new Lister(client, "once");
  const strangers = await findStrangers({ lister, inventory, container, ours: [accepted] });

  const refuse = (classification: Classification, text: string): never => {
    const detail = context.secrets.text(text);
    const diagnostics = [problem("not-empty", "Deleting it would take other objects along", detail)];
    const hint = `To delete it with all that it holds, add ${quoteWord(`-unprotect=${formatInstance(address)}`)}`;
    throw new CallError({ ...classification, hint, diagnostics });
  };
  if (strangers.items.length > 0) {
    const blocked: Classification = { verdict: "blocked", code: "NotEmpty", blockerIds: strangers.items };
    refuse(blocked, "It still holds what this plan does not delete, so the delete was not sent.");
  }
  if (strangers.status === "failed") {
    const { error } = strangers;
    refuse(
      classifyError(provider.source, error),
      `What it holds could not be listed, so the delete was not sent: ${error}`,
    );
  }
}
