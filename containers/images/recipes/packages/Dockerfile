# HTCondor from an apt repository or from .deb files, and any upgrade of an image.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
COPY install-htcondor source /source/
RUN ["/source/install-htcondor"]
