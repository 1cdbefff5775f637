image: vault:1
replicas: 1

# Generated if it is empty.
password: ''
database: { user: vault, host: db }

# More names for the certificate, besides the Service's.
altNames: []

# If set, the Secret also gets an htpasswd line for this user and the password.
basicAuthUser: ''
