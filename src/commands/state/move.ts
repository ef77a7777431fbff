import { resolve } from "node:path";
import {
  compareModules,
  formatConfigResource,
  formatInstance,
  formatModule,
  formatResource,
  type InstanceAddress,
  type ModuleAddress,
  type ResourceName,
} from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import { fail } from "../../base/diagnostic.js";
import { parseTarget } from "../../lang/parse-address.js";
import { editState, requireState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { keyOf, type State, type StoredObject } from "../../state/state.js";
import { objectsAt } from "./list.js";

/** `backupOutPath` is to `stateOutPath` what `backupPath` is to the state. */
export type MoveStateOptions = StackOptions &
  Readonly<{ from: string; to: string; dryRun?: boolean; backupOutPath?: string }>;

export type Rename = Readonly<{ from: string; to: string }>;

type Relocation = Readonly<{
  moves: Rename[];
  objects: readonly StoredObject[];
  readdress: (address: InstanceAddress) => InstanceAddress;
  /** Set for one instance of a module, which no recorded dependency can name. */
  keepsDependencies?: boolean;
}>;

const invalidTarget = (detail: string): never => fail("invalid-address", "Invalid target address", detail);

function relocateModule(source: State, destination: State, from: ModuleAddress, to: ModuleAddress): Relocation {
  const objects = [...source.objects.values()].filter(
    ({ address }) => compareModules(address.module.slice(0, from.length), from) === 0,
  );
  const rebase = (module: ModuleAddress): ModuleAddress => [...to, ...module.slice(from.length)];
  const taken = new Set([...destination.objects.values()].map(({ address }) => formatModule(address.module)));
  const modules = objects.map(({ address }) => address.module).sort(compareModules);
  const names = new Map(modules.map((module) => [formatModule(module), formatModule(rebase(module))]));
  for (const name of names.values()) if (taken.has(name)) invalidTarget(`State already holds the module ${name}.`);
  return {
    moves: [...names].map(([before, after]) => ({ from: before, to: after })),
    objects,
    readdress: (address) => ({ ...address, module: rebase(address.module) }),
    keepsDependencies: from.some(({ key }) => key !== undefined),
  };
}

type ResourceTarget = Target & Readonly<{ resource: ResourceName }>;

function relocateResource(source: State, destination: State, from: ResourceTarget, to: ResourceTarget): Relocation {
  const before: InstanceAddress = { ...from.resource, module: from.module, key: from.key };
  const after: InstanceAddress = { ...to.resource, module: to.module, key: to.key };
  const rename = { from: formatInstance(before), to: formatInstance(after) };
  if (before.mode !== after.mode || before.type !== after.type) {
    fail(
      "invalid-address",
      "Invalid state move request",
      `${rename.from} cannot become ${rename.to}, which is of another type or mode.`,
    );
  }
  const all = objectsAt(source, from);
  const exact = all.filter(({ address }) => address.key === from.key);
  if (exact.length > 0) {
    const taken = objectsAt(destination, to).some(({ address }) => address.key === to.key);
    if (taken) invalidTarget(`State already holds ${rename.to}.`);
    return { moves: [rename], objects: exact, readdress: () => after };
  }
  if (all.length > 0 && to.key !== undefined) {
    invalidTarget(`${rename.from} is a whole resource, so it cannot become the one instance ${rename.to}.`);
  }
  if (all.length > 0 && objectsAt(destination, to).length > 0) {
    invalidTarget(`State already holds ${formatResource(after)}.`);
  }
  return { moves: [rename], objects: all, readdress: ({ key }) => ({ ...after, key }) };
}

function relocate(source: State, destination: State, { from: fromText, to: toText }: Rename): Relocation {
  const [from, to] = [parseTarget(fromText), parseTarget(toText)];
  let relocation: Relocation;
  if (from.resource && to.resource) {
    const ends = [
      { ...from, resource: from.resource },
      { ...to, resource: to.resource },
    ] as const;
    relocation = relocateResource(source, destination, ...ends);
  } else if (!from.resource && !to.resource) {
    relocation = relocateModule(source, destination, from.module, to.module);
  } else {
    return invalidTarget(`${fromText} cannot become ${toText}: both must be modules, or neither.`);
  }
  if (relocation.objects.length === 0)
    fail("no-such-object", "Invalid source address", `State holds nothing at ${fromText}.`);
  return relocation;
}

/** As in the stock engines, an object that depended on what moved has no recorded dependencies until the next apply. */
function withoutStaleDependencies(state: State, moved: readonly StoredObject[]): StoredObject[] {
  const stale = new Set(moved.map(({ address }) => formatConfigResource(address)));
  return [...state.objects.values()]
    .filter(({ deposed, dependencies }) => !deposed && dependencies.some((name) => stale.has(name)))
    .map((object) => ({ ...object, dependencies: [] }));
}

/** A copy of the state with the objects at their new addresses. */
function withArrivals(base: State, { objects, readdress, keepsDependencies }: Relocation): State {
  const state = base.clone();
  for (const object of objects) state.put({ ...object, address: readdress(object.address) });
  for (const object of withoutStaleDependencies(state, keepsDependencies ? [] : objects)) state.put(object);
  return state;
}

/** Gives objects new addresses: in the same state, or in the file that `stateOutPath` names. */
export function moveState(request: Request<MoveStateOptions>): Promise<{ moves: Rename[] }> {
  const { dir, stateOutPath, backupPath, backupOutPath, dryRun = false } = request;
  if (backupPath && backupOutPath && backupPath !== "-" && resolve(dir, backupPath) === resolve(dir, backupOutPath))
    fail("invalid-option", "Invalid combination of options", "-backup and -backup-out name the same file.");
  const stack = openStack({ ...request, stateOutPath: undefined });
  const rules = { operation: "state-mv", dryRun, datedBackup: true };
  return editState(stack, rules, async (session) => {
    const source = requireState(session);
    if (stateOutPath === undefined || resolve(stack.dir, stateOutPath) === resolve(stack.dir, session.location)) {
      const relocation = relocate(source, source, request);
      const rest = source.clone();
      for (const object of relocation.objects) rest.objects.delete(keyOf(object));
      session.replace(withArrivals(rest, relocation));
      return { moves: relocation.moves };
    }
    // The other file is saved first, so that a failure leaves the objects in both states and not in neither.
    const other = { ...stack, request: { ...stack.request, statePath: stateOutPath, backupPath: backupOutPath } };
    const { moves, objects } = await editState(other, rules, (target) => {
      const relocation = relocate(source, target.state, request);
      target.replace(withArrivals(target.state, relocation));
      return relocation;
    });
    session.record({ remove: objects.map(keyOf) });
    return { moves };
  });
}
