export const VERSION = "0.1.0";

/** The OpenTofu release whose language and formats rewild implements; state files and providers are given this one. */
export const COMPATIBLE_VERSION = "1.11.5";

/** The Terraform release whose additions are accepted too. */
export const TERRAFORM_VERSION = "1.15.5";
