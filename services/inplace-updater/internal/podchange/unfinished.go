package podchange

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// unfinished is what a pod lacks of the revision that it is marked with.
type unfinished struct {
	records    podupdate.Records
	unreadable bool
	// open is set while the rollout's own record keeps the pod taken for another batch.
	open bool
	// batches holds the batches that the pod's annotations say are to come.
	batches []podupdate.Remainder
	// awaited names the containers that those wait for.
	awaited []string
}

func unfinishedOf(pod *corev1.Pod) unfinished {
	records, err := podupdate.Read(pod)
	d, grace := unfinished{records: records, unreadable: err != nil}, podupdate.ReadGrace(pod)
	for _, record := range records {
		d.open = d.open || (record.Batched && record.More)
		// Refit marks a pod with its new revision after the grace period. OpenKruise does so before.
		if record.Draining && record.Revision == grace.Revision {
			grace = podupdate.Grace{}
		}
	}
	if rest := podupdate.ReadState(pod).Remainder; !rest.Empty() {
		d.batches, d.awaited = append(d.batches, rest), rest.PreCheck.Ready
	}
	rest := (podupdate.Remainder{Images: grace.Images, Metadata: grace.Metadata, Resources: grace.Resources})
	if !rest.Empty() {
		d.batches = append(d.batches, rest)
	}
	return d
}

// lost reports whether batches are to come, and the annotation that listed them is damaged or gone.
func (d unfinished) lost() bool { return d.open && len(d.batches) == 0 }
