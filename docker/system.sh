#!/bin/sh
# As root: what the README asks of a machine, and a user who owns the three folders.
set -eu
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# Debian's Go only fetches the pinned one. npm fetches two scripts.
apt-get install -y -qq --no-install-recommends ca-certificates golang-go make gcc libc6-dev libstdc++6 python3-venv npm >/dev/null
rm -rf /var/lib/apt/lists/*
useradd --create-home --uid 1000 cfrlab
install -d -o cfrlab -g cfrlab /opt/cfrlab /work /store
