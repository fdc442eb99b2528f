# docker build --target cpu -t cfrlab .     or --target cuda; see docs/setup.md
FROM debian:trixie-slim AS cpu
COPY docker/system.sh /tmp/system.sh
RUN sh /tmp/system.sh
USER cfrlab
ENV CFRLAB_HOME=/opt/cfrlab/home CFRLAB_STORE=/store PATH=/opt/cfrlab/bin:/opt/cfrlab/jupyter/bin:$PATH
COPY --chown=cfrlab . /opt/cfrlab/source
RUN sh /opt/cfrlab/source/docker/build.sh
WORKDIR /work
VOLUME ["/work", "/store"]
EXPOSE 8888
# With no ENTRYPOINT, Binder and a hub can give their own command, such as jupyterhub-singleuser.
# Inside the container 0.0.0.0 is every address. compose.yaml publishes the port on the host's loopback alone.
CMD ["cfrlab", "lab", "--ip", "0.0.0.0", "--no-browser", "--dir", "/work"]

# The plugin's wheels bring CUDA's libraries, and NVIDIA's container toolkit brings the driver.
FROM cpu AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN cfrlab setup --cuda

# With no --target, build the smaller image.
FROM cpu
