package integration

// lateDeletionSparesOrphans plays a deletion that the workload's controller decided on before the pod was orphaned.
func lateDeletionSparesOrphans(w target) {
	w.start()
	pod := podWith(w.history(), "1")
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")

	_, err := w.kubectl("delete", "pod", pod, "--as=system:kube-controller-manager", "--as-group=system:masters")
	w.must(refused(err, "no longer belongs to a workload"), w.history().SamePods())
	w.mustKubectl("delete", "pod", pod)
}
