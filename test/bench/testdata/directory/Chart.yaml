apiVersion: v2
name: directory
version: 0.1.0
description: Makes a Secret for each user, and pods that keep apart.
