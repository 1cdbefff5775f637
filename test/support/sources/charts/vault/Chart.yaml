apiVersion: v2
name: vault
description: A chart for tests, which generates a password and certificates as many real charts do
version: 1.0.0
