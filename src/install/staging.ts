// Whatever is installed appears under its final name only when it is whole and checked.
import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../base/diagnostic.js";
import { namesIn } from "../config/files.js";

const STAGING_PREFIX = ".staging-";

/** Another run may be at work in a younger one, since a plugin cache is shared. */
const ABANDONED_AFTER_MS = 24 * 3600 * 1000;

export function replaceFile(path: string, text: string, mode?: number): void {
  const temporary = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, text, { mode });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** A run that is killed leaves its staging directory behind, perhaps with a gigabyte in it. */
export async function removeAbandoned(parent: string): Promise<void> {
  for (const name of namesIn(parent).filter((entry) => entry.startsWith(STAGING_PREFIX))) {
    const stats = lstatSync(join(parent, name), { throwIfNoEntry: false });
    if (!stats || Date.now() - stats.mtimeMs < ABANDONED_AFTER_MS) continue;
    // In a shared cache it may be another user's, which is no reason to fail.
    await rm(join(parent, name), { recursive: true, force: true }).catch(() => undefined);
  }
}

/** Runs `work` with an empty directory inside `parent`, so on the same file system, and then removes it. */
export async function withStaging<T>(parent: string, work: (staging: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true });
  const staging = await mkdtemp(join(parent, STAGING_PREFIX));
  try {
    return await work(staging);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** `staged` is in a staging directory. What it replaces goes there too, so that a kill leaves no half of it in use. */
export async function moveInto(staged: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await rename(target, `${staged}.replaced`).catch((error) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  await rename(staged, target);
}

export async function copyTree(from: string, target: string): Promise<void> {
  await cp(from, target, { recursive: true, verbatimSymlinks: true });
}

/** Copies where the system allows no link. */
export async function linkInto(from: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await rm(target, { recursive: true, force: true });
  try {
    await symlink(from, target, "dir");
  } catch (error) {
    if (codeOf(error) !== "EPERM" && codeOf(error) !== "ENOTSUP") throw error;
    await copyTree(from, target);
  }
}
