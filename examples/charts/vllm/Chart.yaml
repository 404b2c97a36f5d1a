apiVersion: v2
name: vllm
description: A server for one language model, with a volume for its weights.
version: 0.1.0
