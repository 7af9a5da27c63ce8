# An HTCondor node that can join the domain and mount the share.
ARG PARENT
ARG DONOR
FROM $DONOR AS donor
FROM $PARENT
ARG APT_OPTIONS
RUN install-packages fuse3 krb5-user libnss-winbind tdb-tools winbind \
 && sed -i -E 's/ winbind$//' /etc/nsswitch.conf
# Debian testing has no rclone package.
COPY --from=donor /usr/bin/rclone /usr/bin/
