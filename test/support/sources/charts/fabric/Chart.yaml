apiVersion: v2
name: fabric
description: Stands in for a network plugin. It has a CRD, hooks and a test.
version: 1.0.0
