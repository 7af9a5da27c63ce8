# An HTCondor node that can join the domain and mount the share.
ARG PARENT
ARG DONOR
FROM $DONOR AS donor
FROM $PARENT
ARG APT_OPTIONS
ARG MIRROR
ARG SNAPSHOTS
COPY tools /usr/local/
COPY install-winbind /usr/local/sbin/
RUN ["/usr/local/sbin/install-winbind"]
# Debian testing has no rclone package.
COPY --from=donor /usr/bin/rclone /usr/bin/
