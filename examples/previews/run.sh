#!/bin/sh
# Builds three previews on two stacks in a temporary copy, makes two of them look old, and reaps those.
# It needs no cloud, only rewild on the path.
set -eu

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/network" "$(dirname "$0")/app" "$copy"
cd "$copy"

for preview in pr-1 pr-2 pr-3; do
  TF_WORKSPACE=$preview rewild apply -all -auto-approve >/dev/null
done

# A local state is as old as its file. The app of pr-3 stays young, and so keeps its old network.
touch -t 202001010000 ./*/terraform.tfstate.d/pr-[12]/terraform.tfstate network/terraform.tfstate.d/pr-3/terraform.tfstate

rewild reap -all -workspaces='pr-*' -older-than=72h -delete-workspace -auto-approve -concise
echo
rewild -chdir=network workspace list -details
