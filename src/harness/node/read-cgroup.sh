#!/bin/sh
cd /sys/fs/cgroup || exit
for file in cpu.weight cpu.max cpu.stat memory.max memory.high \
    cpu/cpu.shares cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us cpu/cpu.stat \
    cpuacct/cpuacct.usage memory/memory.limit_in_bytes; do
    [ ! -e "$file" ] || grep -H . "$file"
done
