import { expect, test } from "vitest";
import { apply, applyAll, planAll, show, taint } from "../../src/api.js";
import { scratch } from "../state/support.js";
import { logged, reads } from "./support.js";

const FILES = {
  "net/main.tf": logged("net", "1", "lifecycle { prevent_destroy = true }"),
  "app/main.tf": reads("net") + logged("app", "data.terraform_remote_state.net.outputs.id"),
};

const codes = ({ diagnostics, stacks = [] }) =>
  [...diagnostics, ...stacks.flatMap(({ planned }) => planned?.diagnostics ?? [])].map(({ code }) => code);

test("the saved plans of many stacks are applied in order, and not at all if one is stale", async () => {
  const { options, read, path, write } = scratch(FILES);
  const saved = { ...options, planFile: "all.plan" };
  const planTeardown = () => planAll({ ...options, mode: "destroy", unprotect: ["*"], out: "all.plan" });
  await planAll({ ...options, out: "all.plan" });
  expect((await apply(saved)).diagnostics[0].next[0].words).toEqual(["apply", "-all", "all.plan"]);
  expect((await show({ ...options, file: "all.plan" })).stacks.map(({ dir }) => dir)).toEqual(["net", "app"]);
  expect((await applyAll(saved)).ok).toBe(true);

  await planTeardown();
  await taint({ ...options, dir: path("net"), address: "terraform_data.net" });
  expect([codes(await applyAll(saved)), read("log")]).toEqual([["stale-plan"], "+net\n+app\n"]);

  await planTeardown();
  expect(await applyAll(saved)).toMatchObject({ ok: true, mode: "destroy" });
  expect(read("log")).toBe("+net\n+app\n-app\n-net\n");

  await planAll({ ...options, out: "all.plan" });
  write("more/main.tf", logged("more", "1"));
  expect(codes(await applyAll(saved))).toEqual(["stale-plan"]);
  write("all.plan", "rewild plans 1\nbroken");
  expect(codes(await applyAll(saved))).toEqual(["unreadable-plan"]);
});
