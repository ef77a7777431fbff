import { defineConfig } from "vitest/config";

const project = (name, files) => ({ test: { name, ...files, testTimeout: 120_000, hookTimeout: 120_000 } });

export default defineConfig({
  test: {
    projects: [
      project("unit", { include: ["test/**/*.test.ts"], exclude: ["test/package/**"] }),
      // These need npm's registry or its cache.
      project("package", { include: ["test/package/*.test.ts"] }),
    ],
  },
});
