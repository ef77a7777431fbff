// The local backend and the data directory, in memory.
import { relative, resolve } from "node:path";
import { DEFAULT_WORKSPACE } from "../../../src/backends/backend.js";
import * as local from "../../../src/backends/local.js";
import type { BackendDefinition } from "../../../src/backends/registry.js";
import { getOrCreate } from "../../../src/base/maps.js";
import type { LogFile } from "../../../src/state/disk.js";
import { entryOf } from "../../../src/values/value.js";
import { MemoryDisk, MemoryStore, type StoredState } from "../../support/memory.js";

export class WatchedDisk extends MemoryDisk {
  onChange = () => {};

  override openLog(path: string): LogFile {
    const log = super.openLog(path);
    const append = (bytes: Buffer) => {
      log.append(bytes);
      this.onChange();
    };
    return { ...log, append };
  }
}

/** `states` are by the path, from `root`, of the file that the real backend would write. */
export function memoryBackend(root: string, states: Map<string, StoredState>, onChange: () => void): BackendDefinition {
  return {
    schema: local.schema,
    async open(settings, { dir, localPaths }) {
      const path = entryOf(settings, "path");
      const first = localPaths?.statePath ?? (path?.kind === "string" ? path.value : "terraform.tfstate");
      const locationOf = (workspace: string) =>
        workspace === DEFAULT_WORKSPACE ? first : `terraform.tfstate.d/${workspace}/terraform.tfstate`;
      const keyOf = (workspace: string) => relative(root, resolve(dir, locationOf(workspace)));
      return {
        async workspaces() {
          const names = [...states.keys()].map((key) => key.split("/").at(-2) ?? DEFAULT_WORKSPACE);
          return [...new Set([DEFAULT_WORKSPACE, ...names.filter((name) => states.get(keyOf(name))?.content)])];
        },
        async store(workspace) {
          const stored = getOrCreate(states, keyOf(workspace), (): StoredState => ({}));
          async function write(content: Buffer) {
            stored.content = content;
            onChange();
          }
          return Object.assign(new MemoryStore(stored), { location: locationOf(workspace), write });
        },
        deleteWorkspace: async (workspace) => void states.delete(keyOf(workspace)),
        async close() {},
      };
    },
  };
}
