import { resolve } from "node:path";
import { formatConfigResource, formatInstance } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import { problem, raise, withNext } from "../../base/diagnostic.js";
import { storedValue } from "../../clients/records.js";
import { requiredSources } from "../../config/tree.js";
import { parseInstanceAddress } from "../../lang/parse-address.js";
import type { StepGraph } from "../../order/graph.js";
import { orderSteps } from "../../order/steps.js";
import type { Plan } from "../../plan/plan.js";
import { fromSaved } from "../../plan/saved/convert.js";
import { holdsManyPlans } from "../../plan/saved/format.js";
import type { StoredRemoteSecrets } from "../../plan/secret-copies.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { readState } from "../../run/open-state.js";
import type { Planned, StackOptions } from "../../run/options.js";
import { readGivenFile, type Request } from "../../run/request.js";
import { withEngine } from "../../run/run.js";
import { openSavedPlan } from "../../run/saved-plan.js";
import { encryptionOf } from "../../run/stack-backend.js";
import { openStack, type Stack } from "../../run/stack.js";
import { decodePlans } from "../../stacks/saved-plans.js";
import { parseState } from "../../state/format.js";
import type { State } from "../../state/state.js";
import type { Value } from "../../values/value.js";
import type { DisplayOptions } from "./outputs.js";

/** `file` is a saved plan or a state file. `address` cuts the state down to one instance and what it depends on. */
export type ShowOptions = StackOptions & Readonly<{ file?: string; address?: string }> & DisplayOptions;

/** Either a plan with its order, or a state with its values; neither when there is no state. */
export type Shown = Readonly<{
  plan: Plan;
  graph: StepGraph;
  /** In place of `plan`, for a file that `planAll` saved. */
  stacks: readonly Readonly<{ dir: string; plan: Plan }>[];
  state: State;
  values: ReadonlyMap<string, Value>;
  schemas: ReadonlyMap<ProviderSource, ProviderSchema>;
  /** With `forDisplay`, other stacks' secrets that the state holds without a mark. */
  remoteSecrets: readonly StoredRemoteSecrets[];
}>;

/** The object comes first. What it depends on follows, since a secret of theirs may be repeated in it without a mark. */
function only(state: State | undefined, address: string): State {
  const key = formatInstance(parseInstanceAddress(address));
  const object = state?.objects.get(key);
  if (!state || !object) {
    const missing = problem("no-such-object", "No instance found", `State holds no ${key}.`);
    return raise(withNext(missing, "To see what it holds, run", "state", "list"));
  }
  const needed = new Set(object.dependencies);
  const sources = [...state.objects].filter(([, { address }]) => needed.has(formatConfigResource(address)));
  return Object.assign(state.clone(), { objects: new Map([[key, object], ...sources]) });
}

function showState(stack: Stack, state: State, forDisplay = false): Promise<Partial<Shown>> {
  return withEngine(stack, {}, async ({ context, remoteStates }) => {
    const values = new Map<string, Value>();
    for (const [key, object] of state.objects) {
      const { mode, type } = object.address;
      values.set(
        key,
        storedValue(object, (await context.schemas.provider(object.provider.source)).resource(mode, type)),
      );
    }
    const remoteSecrets = forDisplay ? await remoteStates.storedSecrets(state) : [];
    return { state, values, schemas: context.schemas.loaded, remoteSecrets };
  });
}

async function showPlan(current: Stack, name: string, content: Buffer): Promise<Planned> {
  const { saved, stack } = await openSavedPlan(current, { name, content });
  return withEngine(stack, { saved }, async ({ context }) => {
    const plan = await fromSaved(context, saved);
    // Its JSON lays the whole configuration out by schema, also the parts that the plan had no use for.
    const { schemas } = context;
    for (const source of requiredSources(stack.config).filter((one) => schemas.catalog.isInstalled(one)))
      await schemas.provider(schemas.catalog.canonical(source));
    return { plan, graph: orderSteps(plan) };
  });
}

async function showPlans(request: Request, name: string, content: Buffer): Promise<Partial<Shown>> {
  const stacks: Shown["stacks"][number][] = [];
  for (const { dir, plan: saved } of decodePlans(content, name).stacks) {
    if (!saved) continue;
    const { plan } = await showPlan(openStack({ ...request, dir: resolve(request.dir, dir) }), name, saved);
    stacks.push({ dir, plan });
  }
  return { stacks };
}

/** A state file is JSON with a lineage, encrypted or not. An encrypted plan is JSON without one. */
function isStateFile(content: Buffer): boolean {
  return /^\uFEFF?\s*\{/.test(content.toString("utf8", 0, 64)) && content.includes('"lineage"');
}

export async function show(request: Request<ShowOptions>): Promise<Partial<Shown>> {
  const { file, address } = request;
  const stack = openStack(request);
  let state: State | undefined;
  if (file === undefined) state = await readState(stack);
  else {
    const content = await readGivenFile(stack, file, "unreadable-state", "Cannot read the file");
    if (holdsManyPlans(content)) return showPlans(request, file, content);
    if (!isStateFile(content)) return showPlan(stack, file, content);
    state = parseState((await encryptionOf(stack).state().open(content, file)).plain.toString(), file);
  }
  if (address !== undefined) state = only(state, address);
  return state ? showState(stack, state, request.forDisplay) : {};
}
