#!/bin/sh
# Lets Binder or a hub start the lab's own Jupyter: links it at the given path, and gives it the kernel and JupyterHub.
set -eu
JUPYTER_DATA_DIR=$(mktemp -d)
export JUPYTER_DATA_DIR
cfrlab kernel install
ln -s "$CFRLAB_HOME"/tools/jupyter-*/ "$1"
# The kernel goes beside Jupyter, because a hub mounts a volume over the user's home.
mkdir -p "$1/share/jupyter/kernels"
mv "$JUPYTER_DATA_DIR/kernels/cfrlab" "$1/share/jupyter/kernels"
"$1/bin/pip" install --quiet --no-cache-dir --no-deps --require-hashes -r "$(dirname "$0")/hub.txt"
