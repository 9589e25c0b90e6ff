package stages

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
)

// maxReleaseMessage keeps the target's annotation small, since its controller copies that to other objects.
const maxReleaseMessage = 1024

// release says how far the target's present spec has come. Admission puts that in the target's status, which is all
// that Helm and kubectl look at if the Canary is not among their objects.
func (d *decider) release() canarytarget.Release {
	run := d.run
	isStable := d.TargetRevision == d.status.LastPromotedSpec
	over := run.Attempt == 0 || d.inStage(flagger.StageClosing, flagger.StageEnded)
	// A primary that loses a pod later does not undo a release that was out.
	primaryReady := d.newReplicas() == 0 && d.Primary.ready(d.Settings.PrimaryReady)
	wasServed := d.TargetRelease.State == canarytarget.Served
	// After a rejection, the target of a deleted Canary keeps its failed condition until its pods come back.
	// Its release stays pending until then, or tools would report a revert as failed.
	handedBack := d.deleted() && (wasServed || d.inStage(flagger.StageHandingBack))

	switch {
	case isStable && handedBack, isStable && over && (wasServed || primaryReady):
		return canarytarget.Release{State: canarytarget.Served}
	case !isStable && run.Outcome == flagger.OutcomeRejected && run.Revision == d.TargetRevision:
		message := fmt.Sprintf("Canary %s rejected this release. %s", d.Canary.Name, run.Message)
		message = strings.ToValidUTF8(message[:min(len(message), maxReleaseMessage)], "")
		return canarytarget.Release{State: canarytarget.Rejected, Message: message}
	default:
		return canarytarget.Release{State: canarytarget.Pending}
	}
}

// recordSelecting stores which of the user's objects do not work for the primary, and warns of each new one.
func (d *decider) recordSelecting() {
	if d.Selecting == nil {
		return
	}
	before := ptr.Deref(d.status.Selecting, flagger.Selecting{})
	for _, name := range d.Selecting.LeftAlone {
		if !slices.Contains(before.LeftAlone, name) {
			const format = "%s selects the target's pods and not the primary's, and is left so. " +
				"To have it follow the primary, set the annotation %s without it."
			d.warn("LeftAlone", fmt.Sprintf(format, name, refit.LeaveAloneAnnotation))
		}
	}
	for _, problem := range d.Selecting.NotKept {
		if !slices.Contains(before.NotKept, problem) {
			d.alert(refit.SeverityWarn, ReasonNotKept, problem+".")
		}
	}
	d.status.Selecting = d.Selecting
}
