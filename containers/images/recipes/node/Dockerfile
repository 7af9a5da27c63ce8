# What every kind of node has: the control channel and the tools that faults use.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
ARG MIRROR
ARG SUITE
COPY tools /usr/local/
RUN echo "$SUITE" > /usr/local/etc/condor-chaos/archive \
 && install-packages e2fsprogs iproute2 libfaketime nftables openssh-server procps python3 tini \
 && usermod --shell /bin/sh --password '*' root
