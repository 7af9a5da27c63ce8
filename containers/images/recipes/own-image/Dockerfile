# The user's image, with what a node needs besides HTCondor.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
USER root
WORKDIR /
HEALTHCHECK NONE
COPY install-packages meet-needs unmet-needs /usr/local/sbin/
RUN ["/usr/local/sbin/meet-needs"]
