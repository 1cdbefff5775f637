apiVersion: v2
name: slipway
description: Runs a Kubernetes fleet from one hub, with every lifecycle a durable Temporal workflow
version: 0.4.0
appVersion: 0.4.0
kubeVersion: '>=1.31.0-0'
