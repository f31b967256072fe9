#!/bin/sh
# In a slice's name, systemd has underscores for the uid's hyphens.
uid=$(printf %s "$0" | tr - '?')
# Other Pods' cgroups come and go meanwhile, which find takes for an error.
find /sys/fs/cgroup -path "*pod$uid*" \( -name memory.events -o -name memory.oom_control \) \
    -exec grep -h '^oom_kill ' {} + || true
