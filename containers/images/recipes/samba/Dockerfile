# Domain controllers and the file server.
ARG PARENT
FROM $PARENT
ARG APT_OPTIONS
ARG MIRROR
COPY tools /usr/local/
RUN install-packages krb5-user rclone samba samba-ad-dc samba-ad-provision winbind
COPY provision /usr/local/sbin/
RUN provision
