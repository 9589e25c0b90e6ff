package conditions

import "errors"

// StalledError is a problem that only a person can fix, such as a reference to an object that does not exist.
// A controller reports it in the Stalled condition, and does not retry as it would for other errors.
type StalledError struct {
	Reason  string
	Message string
}

func (e StalledError) Error() string { return e.Message }

// AsStalled returns the StalledError that err is or wraps, if any.
func AsStalled(err error) (StalledError, bool) { return errors.AsType[StalledError](err) }

// IsStalled reports whether err is or wraps a StalledError.
func IsStalled(err error) bool {
	_, stalled := AsStalled(err)
	return stalled
}
