# Stands in for Node's own image. The test's context holds Debian's root file system and Node.js.
FROM scratch
ADD debian.tar /
COPY node /opt/node
# The build fetches packages as this machine does, perhaps from a mirror with a CA of its own.
COPY extra-authorities.pem /opt/node/
ARG NPM_REGISTRY
# conda-forge's Node.js would look for OpenSSL's settings in the folder where it was installed.
ENV PATH=/opt/node/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  OPENSSL_CONF=/opt/node/ssl/openssl.cnf \
  NODE_EXTRA_CA_CERTS=/opt/node/extra-authorities.pem \
  NPM_CONFIG_REGISTRY=$NPM_REGISTRY
