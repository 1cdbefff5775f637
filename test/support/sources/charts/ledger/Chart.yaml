apiVersion: v2
name: ledger
description: A chart for tests, with a hook for every event and a test
version: 1.0.0
