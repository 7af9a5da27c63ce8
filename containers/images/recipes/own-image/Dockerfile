# The user's image, with what a node needs besides HTCondor.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
ARG CHECK_ONLY
USER root
WORKDIR /
HEALTHCHECK NONE
COPY tools /usr/local/
COPY meet-needs unmet-needs /usr/local/sbin/
RUN ["/usr/local/sbin/meet-needs"]
