apiVersion: v2
name: greeter
description: A web server that answers with a greeting. The demo and the tutorial roll it out.
version: 1.0.0
