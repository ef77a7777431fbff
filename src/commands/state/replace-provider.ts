import { compareInstances, formatResource } from "../../addresses/instance.js";
import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { fail } from "../../base/diagnostic.js";
import { editState, requireState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";

export type ProviderReplacement = Readonly<{ from: ProviderSource; to: ProviderSource; resources: string[] }>;

export type ReplaceProviderOptions = StackOptions &
  Readonly<{
    from: string;
    to: string;
    /** Without it, the replacement goes ahead. */
    approve?: (replacement: ProviderReplacement) => Promise<boolean>;
  }>;

/** The namespace `-` is how a state from before provider sources names a provider. */
const SOURCE = /^(?:(?:([a-z\d.-]+(?::\d+)?)\/)?(-|[a-z\d][\w-]*)\/)?([a-z\d][a-z\d-]*)$/;

function parseSource(text: string, usualHost: (rest: string) => string): ProviderSource {
  const [, host, namespace = "hashicorp", type] = SOURCE.exec(text.toLowerCase()) ?? [];
  if (!type)
    fail(
      "invalid-address",
      "Invalid provider address",
      `${JSON.stringify(text)} is not of the form [HOST/]NAMESPACE/TYPE.`,
    );
  return `${host ?? usualHost(`${namespace}/${type}`)}/${namespace}/${type}`;
}

export function replaceProvider(
  request: Request<ReplaceProviderOptions>,
): Promise<{ resources: string[]; declined: boolean }> {
  const rules = { operation: "state-replace-provider", datedBackup: true };
  return editState(openStack(request), rules, async (session) => {
    const all = [...requireState(session).objects.values()];
    const inUse = new Set(all.map(({ provider }) => provider.source));
    // Without a host, a source means the public registry that this state uses for it.
    const from = parseSource(request.from, (rest) =>
      inUse.has(`${TERRAFORM_REGISTRY}/${rest}`) && !inUse.has(`${OPENTOFU_REGISTRY}/${rest}`)
        ? TERRAFORM_REGISTRY
        : OPENTOFU_REGISTRY,
    );
    const to = parseSource(request.to, () =>
      from.startsWith(`${TERRAFORM_REGISTRY}/`) ? TERRAFORM_REGISTRY : OPENTOFU_REGISTRY,
    );
    const objects = all.filter(({ provider }) => provider.source === from);
    const addresses = objects.map(({ address }) => address).sort(compareInstances);
    const resources = [...new Set(addresses.map(formatResource))];
    const declined = resources.length > 0 && (await request.approve?.({ from, to, resources })) === false;
    if (!declined) {
      session.record({ put: objects.map((object) => ({ ...object, provider: { ...object.provider, source: to } })) });
    }
    return { resources, declined };
  });
}
