package v1alpha1

import (
	"strconv"
	"strings"
)

// Commands are what a rollout's annotations ask for. Each names the run that it is meant for.
//
// +kubebuilder:object:generate=false
type Commands struct {
	Abort, Promote, Retry string
	// Approve approves the steps up to Step. Step is zero if the annotation does not have its form.
	Approve string
	Step    int32
}

// CommandsIn reads a rollout's annotations.
func CommandsIn(annotations map[string]string) Commands {
	commands := Commands{
		Abort:   annotations[AbortAnnotation],
		Promote: annotations[PromoteAnnotation],
		Retry:   annotations[RetryAnnotation],
	}
	run, text, _ := strings.Cut(annotations[ApproveAnnotation], "/")
	commands.Approve = run
	if step, err := strconv.ParseInt(text, 10, 32); err == nil && step > 0 {
		commands.Step = int32(step)
	}
	return commands
}

// Approved returns the last step of a run that is approved, or zero.
func (c Commands) Approved(run string) int32 {
	if c.Approve != run {
		return 0
	}
	return c.Step
}
