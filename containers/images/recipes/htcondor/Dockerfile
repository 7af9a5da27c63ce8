# HTCondor from Debian, an apt repository or .deb files, and any upgrade of an image.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
ARG MIRROR
ARG SNAPSHOTS
ARG CHECK_ONLY
COPY tools /usr/local/
COPY install-htcondor source /source/
RUN ["/source/install-htcondor"]
