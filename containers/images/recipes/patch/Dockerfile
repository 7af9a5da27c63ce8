# An HTCondor image with the user's files laid over it.
ARG PARENT
FROM $PARENT
COPY lay-patch patch /patch/
RUN ["/patch/lay-patch"]
