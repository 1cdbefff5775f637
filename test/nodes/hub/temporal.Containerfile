# Stands in for Temporal's own image, which has the same program, user and entry point on Alpine.
FROM scratch
COPY busybox /bin/
COPY temporal /usr/local/bin/
# conda-forge's build needs the loader, though no library.
COPY loader /lib64/ld-linux-x86-64.so.2
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -p /etc && echo 'temporal:x:1000:1000::/home/temporal:/bin/sh' >/etc/passwd
ENV PATH=/usr/local/bin:/bin
USER temporal
ENTRYPOINT ["temporal"]
