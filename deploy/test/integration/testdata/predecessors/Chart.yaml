apiVersion: v2
name: predecessors
description: Stands in for what OpenKruise's and Flagger's charts leave in a cluster. Its schemas accept anything.
version: 1.0.0
