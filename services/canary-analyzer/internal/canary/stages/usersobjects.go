package stages

import (
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// usersObjectGrace is how long the user's apex Service or route may be missing before Refit makes one. `kubectl replace
// --force` deletes such an object and creates it again, and `helm uninstall` deletes it along with the target. Both
// would fail if Refit took its name in between.
const usersObjectGrace = 10 * time.Second

// Ownership says whose the apex Service or the route is.
type Ownership int

const (
	// Own is an object that the Canary has made, or is about to make.
	Own Ownership = iota
	// Users is an object that the user has made.
	Users
	// Missing is an object that has been deleted.
	Missing
)

// awaitsUsers reports whether the user has deleted an object of theirs, and may be about to create it again. record is
// what status remembers of that object.
func (d *decider) awaitsUsers(ownership Ownership, record **flagger.UsersObject) bool {
	switch {
	case ownership == Own:
		*record = nil
		return false
	case ownership == Users:
		*record = &flagger.UsersObject{}
		return false
	case *record == nil:
		return false
	case !d.Target.Exists:
		(*record).MissingSince = nil
		return true
	default:
		return !d.timerExpired(&(*record).MissingSince, usersObjectGrace)
	}
}
