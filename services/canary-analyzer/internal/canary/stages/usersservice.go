package stages

import (
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// usersServiceGrace is how long the user's apex Service may be missing before Refit makes one. `kubectl replace
// --force` deletes it and creates it again, and `helm uninstall` deletes it just before the target. Both would fail if
// Refit took its name in between.
const usersServiceGrace = 10 * time.Second

// Apex says whose the apex Service is.
type Apex int

const (
	// ApexOwn is a Service that the Canary has made, or is about to make.
	ApexOwn Apex = iota
	// ApexUsers is a Service that the user has made.
	ApexUsers
	// ApexMissing is a Service that has been deleted.
	ApexMissing
)

// awaitsUsersService reports whether the user has just deleted their apex Service, and may be about to create it again.
func (d *decider) awaitsUsersService() bool {
	switch {
	case d.Apex == ApexOwn:
		d.status.UsersService = nil
		return false
	case d.Apex == ApexMissing && d.status.UsersService == nil:
		return false
	case d.Apex == ApexUsers || !d.Target.Exists:
		d.status.UsersService = &flagger.UsersService{}
		return false
	default:
		return !d.timerExpired(&d.status.UsersService.MissingSince, usersServiceGrace)
	}
}
