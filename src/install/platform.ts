const SYSTEMS: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris" };
const ARCHITECTURES: Readonly<Record<string, string>> = { x64: "amd64", ia32: "386" };

const OS = SYSTEMS[process.platform] ?? process.platform;
const ARCH = ARCHITECTURES[process.arch] ?? process.arch;

/** As registries and mirrors spell it: `linux_amd64`. */
export const PLATFORM = `${OS}_${ARCH}`;
