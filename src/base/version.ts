export const VERSION = "0.1.0";

/** The OpenTofu release whose language and formats rewild implements; state files and providers are given this one. */
export const COMPATIBLE_VERSION = "1.11.5";

/** The releases whose additions are accepted, and that a version constraint may ask for. */
export const OPENTOFU_VERSIONS = [COMPATIBLE_VERSION, "1.12.6"];
export const TERRAFORM_VERSIONS = ["1.15.5", "1.16.6", "1.17.2"];
