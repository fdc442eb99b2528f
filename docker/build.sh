#!/bin/sh
# As the user: build the command, and let it set itself up as it does under make lab.
set -eu
make -C /opt/cfrlab/source build
mv /opt/cfrlab/source/bin /opt/cfrlab/bin
cd /work
cfrlab setup
sh /opt/cfrlab/source/docker/jupyter.sh /opt/cfrlab/jupyter
cp /opt/cfrlab/source/notebooks/*.ipynb .
rm -rf /opt/cfrlab/source
