// Package upgrade tests that upgrading from the released version disturbs no pod and loses no rollout.
//
// It builds that version from git, brings each kind of rollout into each state with it on the embedded
// stack, and upgrades to the working tree. It checks only what users see, and never how a workload is held.
package upgrade
