package podchange

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// unfinished is what remains of an earlier update of a pod, whose revision annotation already names the new revision.
type unfinished struct {
	records podupdate.Records
	// unreadable is set if the pod's update records do not parse.
	unreadable bool
	// open is set while Refit's record of the update says that more batches follow.
	open bool
	// batches are the changes that the pod's annotations say are still to come.
	batches []podupdate.Remainder
	// awaited names the containers that must be ready before those changes are made.
	awaited []string
}

func unfinishedOf(pod *corev1.Pod) unfinished {
	records, err := podupdate.Read(pod)
	d := unfinished{records: records, unreadable: err != nil}
	grace := podupdate.ReadGrace(pod)
	for _, record := range records {
		d.open = d.open || (record.Batched && record.More)
		// The grace annotation lists the change that follows a drain. If Refit wrote it, the pod still has its old
		// revision, so nothing is unfinished. OpenKruise sets the new revision before the drain, so a pod that it left
		// behind does lack the change.
		if record.Draining && record.Revision == grace.Revision {
			grace = podupdate.Grace{}
		}
	}
	if rest := podupdate.ReadState(pod).Remainder; !rest.Empty() {
		d.batches = append(d.batches, rest)
		d.awaited = rest.PreCheck.Ready
	}
	rest := podupdate.Remainder{Images: grace.Images, Metadata: grace.Metadata, Resources: grace.Resources}
	if !rest.Empty() {
		d.batches = append(d.batches, rest)
	}
	return d
}

// lost reports whether batches are to come, and the annotation that listed them is damaged or gone.
func (d unfinished) lost() bool { return d.open && len(d.batches) == 0 }
