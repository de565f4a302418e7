# Shortest first, `long` may never start: the short jobs overlap, and each comes back when it ends.
kind: Machine
spec: {cpus: 4}
---
kind: Job
metadata: {name: long}
spec: {cpus: 4, hours: 3}
---
kind: Job
metadata: {name: short-1}
spec: {cpus: 2, hours: 2}
---
kind: Job
metadata: {name: short-2}
spec: {cpus: 2, hours: 2}
