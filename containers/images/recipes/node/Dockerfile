# What every kind of node has: the control channel and the tools that faults use.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
COPY install-packages /usr/local/sbin/
RUN install-packages e2fsprogs iproute2 libfaketime nftables openssh-server procps python3 tini \
 && usermod --shell /bin/sh --password '*' root
